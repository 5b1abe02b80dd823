-- Fills pg_temp.district_segments with the part of each road and path in each cell, and its measures.
ANALYZE pg_temp.district_fragments;

-- A component that leaves the ways that were selected, or the map, may be connected beyond them.
WITH boxes AS MATERIALIZED (
    SELECT osmq.box_around(osmq.cell_outline(c.cell_id), %(margin_m)s) AS box FROM unnest(%(cell_ids)s::bigint[]) AS c (cell_id)
),

open_components AS MATERIALIZED (
    SELECT DISTINCT f.mode, f.component
    FROM pg_temp.district_fragments AS f
    INNER JOIN pg_temp.district_ways AS w USING (way_id)
    WHERE w.line IS NOT NULL AND (
        w.flaw = 'clipped'
        OR (%(cell_ids)s::bigint[] IS NOT NULL AND NOT EXISTS (SELECT FROM boxes AS b WHERE w.line @ b.box))
    )
)

DELETE FROM pg_temp.district_fragments
WHERE (mode, component) IN (SELECT o.mode, o.component FROM open_components AS o);

-- So may one near the edge of the map. This test is the costly one.
WITH fragment_ways AS MATERIALIZED (
    SELECT w.way_id, st_geometryn(w.line, 1) AS line FROM pg_temp.district_ways AS w
    WHERE w.line IS NOT NULL AND w.way_id IN (SELECT f.way_id FROM pg_temp.district_fragments AS f)
),

edge_ways AS MATERIALIZED (
    SELECT way_id FROM fragment_ways
    WHERE osmq.is_near_edge(st_startpoint(line)) OR osmq.is_near_edge(st_endpoint(line))
)

DELETE FROM pg_temp.district_fragments
WHERE (mode, component) IN (
    SELECT f.mode, f.component FROM pg_temp.district_fragments AS f
    INNER JOIN edge_ways USING (way_id)
);

-- The ways in the margin served only to find the components.
DELETE FROM pg_temp.district_ways
WHERE %(cell_ids)s::bigint[] IS NOT NULL AND way_id NOT IN (
    SELECT w.way_id FROM osmq_internal.list_cell_ways(%(cell_ids)s::bigint[], 0, '{highway}') AS w
);

ANALYZE pg_temp.district_ways (way_id, highway);

CREATE TEMPORARY TABLE district_properties AS
WITH RECURSIVE ancestors AS (
    SELECT way_id, way_id AS ancestor_id FROM pg_temp.district_ways
    WHERE EXISTS (SELECT FROM osmq_data.history)
    UNION
    -- A way that was split off is as old as its source.
    SELECT a.way_id, l.source_way_id
    FROM ancestors AS a
    INNER JOIN osmq_data.way_lineage AS l ON l.target_way_id = a.ancestor_id
),

first_versions AS (
    SELECT a.way_id, min(v.edited_at) AS mapped_at
    FROM ancestors AS a
    CROSS JOIN LATERAL (
        SELECT edited_at, tags FROM osmq_internal.way_versions
        WHERE way_id = a.ancestor_id
        OFFSET 0  -- noqa: AM09
    ) AS v
    WHERE v.tags ? 'highway' AND isfinite(v.edited_at)
    GROUP BY a.way_id
),

extra_properties AS (
    SELECT way_id, mode || '_disconnected' AS property FROM pg_temp.district_fragments
    UNION ALL
    SELECT w.way_id, s.key || '_suggested'
    FROM pg_temp.district_ways AS w
    INNER JOIN osmq_data.consistency_suggestions AS s ON s.object_key = w.way_id * 4 + 2
    WHERE s.key IN ('surface', 'maxspeed', 'lit', 'lanes') AND s.probability >= 0.8
    UNION ALL
    SELECT f.way_id, p.property
    FROM first_versions AS f, osmq_data.map AS m, unnest(ARRAY[
        'mapped_known', 'mapped_in_' || extract(YEAR FROM f.mapped_at),
        CASE WHEN f.mapped_at <= m.data_date - interval '3 years' THEN 'mapped_early' END,
        CASE WHEN f.mapped_at > m.data_date - interval '1 year' THEN 'mapped_recently' END
    ]) AS p (property)
)

SELECT way_id, array_agg(property ORDER BY property) AS properties FROM extra_properties
GROUP BY way_id;

ANALYZE pg_temp.district_properties (way_id);

CREATE TEMPORARY TABLE district_segments AS
SELECT
    c.cell_id, w.highway, s.geom,
    osmq.length_m(s.geom) AS length_m,
    array_to_string(w.tag_properties || p.properties || ARRAY[
        CASE WHEN w.car_level = 2 THEN 'car' END,
        CASE WHEN w.bike_level = 2 THEN 'bike' END,
        CASE WHEN w.foot_level = 2 THEN 'foot' END,
        CASE WHEN w.edited_at IS NOT NULL THEN 'dated' END,
        CASE WHEN w.edited_at > (SELECT data_date - interval '3 years' FROM osmq_data.map) THEN 'fresh' END
    ], ' ') AS properties
FROM pg_temp.district_ways AS w
LEFT JOIN pg_temp.district_properties AS p USING (way_id)
CROSS JOIN LATERAL osmq_internal.list_box_cells(w.line) AS c
CROSS JOIN LATERAL (
    SELECT CASE
        WHEN osmq.cell_id(st_xmin(w.line), st_ymin(w.line)) = osmq.cell_id(st_xmax(w.line), st_ymax(w.line)) THEN w.line
        ELSE st_clipbybox2d(w.line, osmq.cell_outline(c.cell_id))
    END AS geom
    FROM (VALUES (1)) AS single_row
    OFFSET 0  -- noqa: AM09
) AS s
WHERE (osmq.is_road(w.highway) OR osmq.is_path(w.highway)) AND NOT st_isempty(s.geom)
    AND (%(cell_ids)s::bigint[] IS NULL OR c.cell_id = any(%(cell_ids)s::bigint[]));

CREATE INDEX ON pg_temp.district_segments (cell_id);
ANALYZE pg_temp.district_segments (cell_id, highway, properties);
