-- noqa: disable=AM09,ST05

CREATE FUNCTION osmq_internal.is_district(tags jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN tags ->> 'boundary' = 'administrative' AND tags ? 'name' AND tags ->> 'admin_level' ~ '^[0-9]{1,2}$';

CREATE VIEW osmq_internal.administrative_districts AS
SELECT
    osmq.object_key('relation', relation_id) AS district_id,
    tags ->> 'name' AS name,
    (tags ->> 'admin_level')::integer AS admin_level,
    area AS geom
FROM osmq_data.relations
WHERE area IS NOT NULL AND osmq_internal.is_district(tags);

-- The Voronoi cells of named places, for an extract that has fewer than three complete boundaries.
CREATE VIEW osmq_internal.nearest_place_districts AS
WITH places AS (
    SELECT node_id, tags ->> 'name' AS name, geom FROM osmq_data.points
    WHERE
        tags ? 'place' AND tags ? 'name' AND tags ->> 'place' IN ('town', 'village', 'suburb', 'quarter')
        AND osmq.is_covered(geom)
        AND (SELECT count(*) FROM (SELECT FROM osmq_internal.administrative_districts LIMIT 3) AS sample) < 3
),

-- Longitudes are scaled, so that distances are proportional to metres.
projection AS (SELECT cosd(avg(st_y(geom))) AS x_scale, st_collect(geom) AS points FROM places),

cells AS (
    SELECT st_scale(cell.geom, 1 / f.x_scale, 1) AS geom, m.coverage
    FROM
        projection AS f,
        osmq_data.map AS m,
        st_dump(st_voronoipolygons(st_scale(f.points, f.x_scale, 1), 0, st_scale(m.coverage, f.x_scale, 1))) AS cell
)

SELECT
    osmq.object_key('node', p.node_id) AS district_id,
    p.name,
    NULL::integer AS admin_level,
    st_multi(st_collectionextract(st_intersection(c.geom, c.coverage), 3))::GEOMETRY (MULTIPOLYGON, 4326) AS geom
FROM cells AS c
CROSS JOIN LATERAL (
    SELECT node_id, name FROM places
    WHERE st_contains(c.geom, places.geom)
    ORDER BY node_id LIMIT 1
) AS p;

CREATE OR REPLACE VIEW osmq.district_findings AS
SELECT d.district_id, d.name, d.admin_level, n.open, n.confirmed, n.dismissed, n.fixed, n.open_by_kind, d.geom, n.needs_survey
FROM (
    SELECT * FROM osmq_internal.administrative_districts
    UNION ALL
    SELECT * FROM osmq_internal.nearest_place_districts
) AS d
CROSS JOIN LATERAL (
    SELECT
        coalesce(sum(k.open), 0)::integer AS open,
        coalesce(sum(k.confirmed), 0)::integer AS confirmed,
        coalesce(sum(k.dismissed), 0)::integer AS dismissed,
        coalesce(sum(k.fixed), 0)::integer AS fixed,
        coalesce(sum(k.needs_survey), 0)::integer AS needs_survey,
        coalesce(jsonb_object_agg(k.kind, k.open) FILTER (WHERE k.open > 0), '{}') AS open_by_kind
    FROM (
        SELECT
            f.kind,
            count(*) FILTER (WHERE f.status = 'open') AS open,
            count(*) FILTER (WHERE f.status = 'confirmed') AS confirmed,
            count(*) FILTER (WHERE f.status = 'dismissed') AS dismissed,
            count(*) FILTER (WHERE f.status = 'fixed') AS fixed,
            count(*) FILTER (WHERE f.status = 'needs_survey') AS needs_survey
        FROM osmq.findings AS f
        WHERE st_intersects(d.geom, f.geom)
        GROUP BY f.kind
    ) AS k
) AS n;

CALL osmq_internal.comment_on_view(
    'osmq.district_findings', 'Findings per administrative area, on every level. With fewer than three whole '
    'boundaries on the map, also per town, village, suburb or quarter, each with the land that is nearest to it.',
    'district_id', 'The object_key of the boundary or the place.',
    'name', 'Its name.',
    'admin_level', 'Its administrative level; NULL for the land around a place. Add up within one level only.',
    'open', 'The findings whose point lies in it and that nobody has reviewed.',
    'confirmed', 'Those that are confirmed, and not yet fixed.',
    'dismissed', 'Those that are dismissed.',
    'fixed', 'Those that are fixed on the map.',
    'open_by_kind', 'The open ones, by kind.',
    'geom', 'The outline.',
    'needs_survey', 'The findings that a reviewer has marked for a survey.'
);
CALL osmq_internal.grant_analyst_select('osmq.district_findings');
