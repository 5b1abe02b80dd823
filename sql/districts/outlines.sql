-- The districts, and the grid cells of an object.

CREATE VIEW osmq_internal.whole_boundaries AS
SELECT b.object_key AS district_id, b.name, b.admin_level, b.geom
FROM osmq.boundaries AS b
WHERE b.tags ->> 'boundary' = 'administrative' AND b.admin_level IS NOT NULL
    -- A closed way can repeat the name and level of the relation whose member it is.
    AND NOT EXISTS (
        SELECT FROM osmq_data.relation_members AS m
        INNER JOIN osmq_data.relations AS r USING (relation_id)
        WHERE b.osm_type = 'way' AND m.member_type = 'way' AND m.member_id = b.osm_id
            AND r.tags ->> 'boundary' = 'administrative' AND r.tags ->> 'admin_level' = b.tags ->> 'admin_level'
    );

CREATE VIEW osmq_internal.district_places AS
SELECT node_id, tags ->> 'name' AS name, geom FROM osmq_data.points
WHERE tags ? 'place' AND tags ? 'name' AND tags ->> 'place' IN ('city', 'town', 'village', 'suburb', 'quarter');

-- Divides area among the places in it, by distance. Longitudes are scaled, so that distances are proportional to metres.
CREATE FUNCTION osmq_internal.divide_among_places(area geometry)
RETURNS TABLE (district_id bigint, name text, geom geometry)
LANGUAGE sql STABLE
BEGIN ATOMIC
    WITH places AS MATERIALIZED (
        SELECT DISTINCT ON (p.geom) p.node_id, p.name, p.geom FROM osmq_internal.district_places AS p
        WHERE st_intersects(area, p.geom)
        ORDER BY p.geom, p.node_id
    ),

    projection AS (SELECT cosd(avg(st_y(p.geom))) AS x_scale, st_collect(p.geom) AS points FROM places AS p),

    cells AS MATERIALIZED (
        SELECT st_scale(c.geom, 1 / f.x_scale, 1) AS geom
        FROM projection AS f, st_dump(st_voronoipolygons(st_scale(f.points, f.x_scale, 1), 0, st_scale(area, f.x_scale, 1))) AS c
    )

    SELECT osmq.object_key('node', p.node_id) AS district_id, p.name, st_intersection(c.geom, area) AS geom
    FROM cells AS c
    INNER JOIN places AS p ON st_contains(c.geom, p.geom)
    WHERE (SELECT count(*) FROM places) > 1
    UNION ALL
    -- No key of a map object is a multiple of 4.
    SELECT coalesce(osmq.object_key('node', min(p.node_id)), 4), coalesce(min(p.name), 'Unnamed area'), area
    FROM places AS p
    HAVING count(*) <= 1;
END;

-- The primary districts cover the region once: the boundaries of one level, and the land around places in the rest.
-- Of the levels with at most ten places per boundary, it has the most boundaries, weighted by their area.
-- Id 0 is the whole region.
CREATE VIEW osmq_internal.district_outlines AS
WITH boundaries AS MATERIALIZED (
    SELECT
        b.*, st_area(b.geom) AS area,
        (SELECT count(*) FROM osmq_internal.district_places AS p WHERE st_intersects(b.geom, p.geom)) AS place_count
    FROM osmq_internal.whole_boundaries AS b
    WHERE EXISTS (SELECT FROM osmq_data.coverage_pieces AS c WHERE st_intersects(b.geom, c.geom))
),

primary_level AS (
    SELECT admin_level FROM boundaries
    GROUP BY admin_level
    HAVING count(*) > 1 AND avg(place_count) <= 10
    ORDER BY count(*) * sum(area) DESC, admin_level ASC LIMIT 1
),

remainder AS MATERIALIZED (
    SELECT coalesce(st_difference(coverage, (
        SELECT st_union(b.geom) FROM boundaries AS b INNER JOIN primary_level USING (admin_level)
    )), coverage) AS geom
    FROM osmq_data.map
),

outlines AS MATERIALIZED (
    SELECT
        district_id, name, admin_level, 'boundary' AS source,
        admin_level IN (SELECT l.admin_level FROM primary_level AS l) AS is_primary, geom
    FROM boundaries
    UNION ALL
    SELECT p.district_id, p.name, NULL, 'place', TRUE, p.geom
    FROM remainder AS r, osmq_internal.divide_among_places(r.geom) AS p
    UNION ALL
    SELECT osmq.stable_id(name) & -4, name, NULL, 'custom', FALSE, geom FROM osmq_data.custom_districts
    UNION ALL
    SELECT 0, 'Whole region', NULL, 'region', FALSE, coverage FROM osmq_data.map
)

SELECT district_id, name, admin_level, source, is_primary, st_multi(st_collectionextract(geom, 3)) AS geom
FROM outlines
WHERE st_area(geom) > 0;

-- Returns the measures that do not depend on the objects in geom.
CREATE FUNCTION osmq_internal.measure_area(geom geometry) RETURNS jsonb
LANGUAGE sql STABLE
RETURN jsonb_build_object(
    'area_km2', st_area(st_transform(geom, 6933)) / 1e6,
    'covered_share', (
        SELECT round((coalesce(sum(st_area(
            CASE WHEN st_covers(c.geom, measure_area.geom) THEN measure_area.geom ELSE st_intersection(c.geom, measure_area.geom) END
        )), 0) / st_area(measure_area.geom))::numeric, 4)
        FROM osmq_data.coverage_pieces AS c
        WHERE c.geom && measure_area.geom
    )
);

-- Returns the grid cells that the bounding box of geom intersects, or none if it crosses the antimeridian.
CREATE FUNCTION osmq_internal.list_box_cells(geom geometry) RETURNS TABLE (cell_id bigint)
LANGUAGE sql IMMUTABLE PARALLEL SAFE ROWS 2
BEGIN ATOMIC
    SELECT c.cell_id
    FROM
        generate_series(osmq.cell_id(0, st_ymin(geom)) / 100000, osmq.cell_id(0, st_ymax(geom)) / 100000) AS r (grid_row),
        LATERAL (SELECT (r.grid_row::float8 + 0.5) / 111.195 - 90 AS lat) AS m,
        generate_series(osmq.cell_id(st_xmin(geom), m.lat), osmq.cell_id(st_xmax(geom), m.lat)) AS c (cell_id)
    WHERE st_xmax(geom) - st_xmin(geom) < 180;
END;
