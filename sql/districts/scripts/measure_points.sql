-- Fills pg_temp.district_points with the buildings, dangling ends and findings, and the amount that each adds to a measure.
ANALYZE pg_temp.district_ends;

CREATE TEMPORARY TABLE district_points AS
WITH buildings AS MATERIALIZED (
    SELECT
        st_centroid(st_envelope(b.area)) AS geom,
        b.tags ?| '{addr:housenumber,addr:housename}' OR EXISTS (
            SELECT FROM osmq_data.points AS p
            WHERE p.geom && b.area AND p.tags ?| '{addr:housenumber,addr:housename}' AND st_intersects(b.area, p.geom)
        ) AS has_address
    FROM (
        SELECT tags, area FROM osmq_internal.list_cell_ways(%(building_cell_ids)s::bigint[], 0, '{building}')
        UNION ALL
        SELECT tags, area FROM osmq_data.relations
        WHERE %(building_cell_ids)s::bigint[] IS NULL OR osmq.cell_of(area) = any(%(building_cell_ids)s::bigint[])
    ) AS b
    WHERE b.area IS NOT NULL AND b.tags ->> 'building' NOT IN (
        'no', 'garage', 'garages', 'carport', 'shed', 'roof', 'hut', 'greenhouse', 'barn', 'farm_auxiliary', 'service',
        'ruins', 'construction'
    )
),

-- A private finding must not show in a public figure. A missing value already lowers the completeness.
errors AS MATERIALIZED (
    SELECT f.finding_id, f.geom, m.osm_id AS way_id, CASE f.status WHEN 'confirmed' THEN 1 ELSE f.confidence END AS amount
    FROM osmq.findings AS f, osmq_internal.unnest_members(f.members) AS m
    WHERE m.osm_type = 'way' AND f.status IN ('open', 'confirmed') AND f.kind <> 'missing_value'
        AND f.stage NOT IN ('etymology', 'reports', 'checks')
        AND (%(cell_ids)s::bigint[] IS NULL OR osmq.cell_of(f.geom) = any(%(cell_ids)s::bigint[]))
        AND f.finding_id NOT IN (SELECT s.finding_id FROM osmq_data.findings AS s WHERE s.is_private)
),

items AS (
    SELECT geom, 'buildings' AS measure, 1::real AS amount FROM buildings
    UNION ALL
    SELECT geom, 'addressed_buildings', 1 FROM buildings
    WHERE has_address
    UNION ALL
    SELECT DISTINCT ON (e.finding_id, m.mode) e.geom, m.mode || '_errors', e.amount
    FROM errors AS e
    INNER JOIN pg_temp.district_ways AS w USING (way_id)
    CROSS JOIN LATERAL (VALUES ('car', w.car_level), ('bike', w.bike_level), ('foot', w.foot_level)) AS m (mode, level)
    WHERE m.level = 2
    UNION ALL
    SELECT p.geom, unnest(e.modes) || '_dangling_ends', 1
    FROM (SELECT node_id, array_agg(mode) AS modes FROM pg_temp.district_ends GROUP BY node_id) AS e
    CROSS JOIN LATERAL (
        SELECT osmq_internal.make_node_point(n.lon_e7, n.lat_e7) AS geom FROM osmq_data.nodes AS n
        WHERE n.node_id = e.node_id
        OFFSET 0  -- noqa: AM09
    ) AS p
    WHERE NOT osmq.is_near_edge(p.geom) AND NOT EXISTS (
        SELECT FROM osmq_data.points AS t
        WHERE t.node_id = e.node_id AND (
            t.tags ?| '{noexit,entrance}' OR t.tags ->> 'highway' IN ('turning_circle', 'turning_loop', 'elevator')
            OR t.tags ->> 'amenity' = 'parking_entrance' OR t.tags ->> 'railway' = 'subway_entrance'
        )
    )
)

SELECT osmq.cell_id(st_x(geom), st_y(geom)) AS cell_id, measure, amount, geom FROM items
WHERE %(cell_ids)s::bigint[] IS NULL OR osmq.cell_id(st_x(geom), st_y(geom)) = any(
    CASE WHEN measure LIKE '%%buildings' THEN %(building_cell_ids)s::bigint[] ELSE %(cell_ids)s::bigint[] END
);

CREATE INDEX ON pg_temp.district_points (cell_id);
ANALYZE pg_temp.district_points (cell_id, measure);
