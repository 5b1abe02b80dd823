ANALYZE pg_temp.way_geometries;

UPDATE osmq_data.ways AS w SET flaw = b.issue, line = b.line, area = b.area
FROM pg_temp.way_geometries AS b
WHERE w.way_id = b.way_id;

UPDATE osmq_data.relations SET area = osmq_internal.build_relation_area(relation_id)
WHERE relation_id = any(array(SELECT unnest(relation_ids) FROM pg_temp.affected_objects)) AND osmq_internal.is_area_relation(tags);

UPDATE osmq_data.map
SET
    fingerprint = NULL,
    counts = counts || (
        SELECT jsonb_object_agg(name, coalesce((counts ->> name)::bigint, 0) + difference)
        FROM (
            SELECT name, sum(object_count) AS difference
            FROM (
                SELECT c.name, c.object_count
                FROM pg_temp.affected_objects AS a, osmq_internal.count_objects(a.node_ids, a.way_ids, a.relation_ids) AS c
                UNION ALL
                SELECT name, -object_count AS object_count FROM pg_temp.old_counts
            ) AS both_states
            GROUP BY name
        ) AS differences
    );

CREATE TEMPORARY TABLE states ON COMMIT DROP AS
SELECT * FROM pg_temp.old_states
UNION ALL
SELECT s.* FROM pg_temp.affected_objects AS a, osmq_internal.list_object_states(a.node_ids, a.way_ids, a.relation_ids) AS s;

INSERT INTO osmq_data.revisions
SELECT 'edits', edit_count + (SELECT count(DISTINCT osmq.object_key(osm_type, osm_id)) FROM pg_temp.states)
FROM osmq_internal.edit_count
ON CONFLICT (input) DO UPDATE SET revision = excluded.revision;

INSERT INTO osmq_data.edits
SELECT c.edit_count, s.* FROM osmq_internal.edit_count AS c, pg_temp.states AS s;

DROP TABLE pg_temp.affected_ways, pg_temp.way_geometries, pg_temp.old_states, pg_temp.old_counts, pg_temp.states;
