-- The web map, QGIS and the roles.

-- Each role has its own password, so that an analyst cannot work out the reviewers'.
CREATE TABLE osmq_data.role_passwords (
    purpose text PRIMARY KEY,
    password text NOT NULL DEFAULT replace(gen_random_uuid()::text, '-', '')
);

-- The last evaluation of each stage, for the overview. json keeps the order of the columns, and jsonb would not.
CREATE TABLE osmq_data.evaluations (
    stage text PRIMARY KEY,
    results_revision text,
    evaluated_at timestamptz NOT NULL DEFAULT now(),
    report json NOT NULL,
    plot_names text[] NOT NULL,
    plots bytea[] NOT NULL
);

-- What a tile from far out shows, so that it need not read every way. sql/publish/ repeats the conditions.
CREATE INDEX ways_main_lines ON osmq_data.ways USING gist (line)
WHERE line IS NOT NULL AND (
    highway IN ('motorway', 'trunk', 'primary', 'secondary', 'tertiary')
    OR (highway IS NULL AND (tags @> '{"waterway": "river"}' OR tags @> '{"natural": "coastline"}'))
);
CREATE INDEX ways_large_areas ON osmq_data.ways USING gist (area) WHERE area IS NOT NULL AND st_area(area) > 4e-6;
CREATE INDEX ways_boundaries ON osmq_data.ways (way_id) WHERE tags ?| '{boundary,place}';
CREATE INDEX points_places ON osmq_data.points USING gist (geom) WHERE tags ? 'place';

CREATE INDEX findings_members ON osmq_data.findings USING gin (members) WITH (fastupdate = off);
CREATE INDEX findings_lines ON osmq_data.findings
USING gist ((st_multi(st_collectionextract(shape, 2))::GEOMETRY (MULTILINESTRING, 4326)))
WHERE st_dimension(shape) = 1;
CREATE INDEX findings_areas ON osmq_data.findings
USING gist ((st_multi(st_collectionextract(shape, 3))::GEOMETRY (MULTIPOLYGON, 4326)))
WHERE st_dimension(shape) = 2;

-- For look-ups in the public views by osmq.object_key, and by the point of a POI or place, which is osmq.anchor.
-- Tables are made before functions, so both are spelt out.
CREATE INDEX points_key ON osmq_data.points ((node_id * 4 + 1));
CREATE INDEX ways_key ON osmq_data.ways ((way_id * 4 + 2));
CREATE INDEX relations_key ON osmq_data.relations ((relation_id * 4 + 3));
DO $$
BEGIN
    EXECUTE string_agg(format(
        $index$CREATE INDEX %1$s_landmarks ON osmq_data.%1$s USING gist ((CASE
            WHEN st_dimension(%2$s) = 1 THEN st_lineinterpolatepoint(st_geometryn(st_multi(%2$s), 1), 0.5)
            ELSE st_pointonsurface(%2$s)
        END::geometry(Point, 4326)))
        WHERE tags ?| '{amenity,shop,tourism,leisure,office,craft,healthcare,historic,place,boundary}'$index$,
        source, shape
    ), ';')
    FROM (VALUES ('ways', 'coalesce(line, area)'), ('relations', 'area')) AS s (source, shape);
END
$$;
