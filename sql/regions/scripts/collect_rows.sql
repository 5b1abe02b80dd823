-- Merges pg_temp.received_rows. If is_complete, the region's other copies are deleted.
INSERT INTO pg_temp.received_rows (table_name, row_id)
SELECT table_name, row_id FROM osmq_data.region_rows
WHERE %(is_complete)s AND region = %(name)s
EXCEPT
SELECT table_name, row_id FROM pg_temp.received_rows;

ANALYZE pg_temp.received_rows (table_name, row_id);

SELECT osmq_internal.collect_region_rows(%(name)s);

-- The map of a collecting database describes its regions. Objects in an overlap are counted twice.
DELETE FROM osmq_data.map;

INSERT INTO osmq_data.map (sources, data_date, counts, coverage)
SELECT
    array_agg(name ORDER BY name),
    min(data_date),
    (
        SELECT jsonb_object_agg(c.key, c.total) FROM (
            SELECT e.key, sum(e.value::bigint) AS total FROM osmq_data.regions AS g, jsonb_each(g.counts) AS e
            GROUP BY e.key
        ) AS c
    ),
    st_multi(st_collectionextract(st_union(coverage), 3))
FROM osmq_data.regions
WHERE collected_at IS NOT NULL
HAVING count(*) > 0;

DELETE FROM osmq_data.coverage_pieces;
INSERT INTO osmq_data.coverage_pieces
SELECT (st_dump(st_subdivide(coverage, 64))).geom FROM osmq_data.map;

-- The regions' checks are copied here only to declare their kinds.
DELETE FROM osmq_data.checks WHERE NOT EXISTS (SELECT FROM osmq_data.regions);
