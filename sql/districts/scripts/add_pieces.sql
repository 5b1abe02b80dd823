-- Adds the cells that have their first object. Only a cell on a district's outline needs a piece for that district.
CREATE TEMPORARY TABLE district_cells AS
SELECT cell_id, osmq.cell_outline(cell_id) AS geom FROM (
    SELECT cell_id FROM pg_temp.district_segments
    UNION
    SELECT cell_id FROM pg_temp.district_points
    EXCEPT
    SELECT cell_id FROM osmq_data.district_pieces
) AS c;

CREATE INDEX ON pg_temp.district_cells USING gist (geom);
ANALYZE pg_temp.district_cells;

INSERT INTO osmq_data.district_pieces (cell_id, is_cell, district_ids, measures, geom)
WITH intersections AS MATERIALIZED (
    SELECT d.district_id, c.cell_id, c.part
    FROM osmq_data.districts AS d
    CROSS JOIN LATERAL (
        SELECT n.cell_id, CASE WHEN NOT st_covers(d.geom, n.geom) THEN st_intersection(d.geom, n.geom) END AS part
        FROM pg_temp.district_cells AS n
        WHERE st_intersects(d.geom, n.geom)
        OFFSET 0  -- noqa: AM09
    ) AS c
    WHERE d.source <> 'region'
),

covering AS (
    SELECT cell_id, array_agg(district_id) AS district_ids FROM intersections
    WHERE part IS NULL
    GROUP BY cell_id
)

SELECT c.cell_id, TRUE, v.district_ids || 0::bigint, osmq_internal.measure_area(c.geom), c.geom
FROM pg_temp.district_cells AS c
LEFT JOIN covering AS v USING (cell_id)
UNION ALL
SELECT i.cell_id, FALSE, ARRAY[i.district_id], '{}', p.geom
FROM intersections AS i, st_dump(st_collectionextract(i.part, 3)) AS p;

ANALYZE osmq_data.district_pieces;
