-- Finds the segments that move from a road (the source) to another way (the target) in one upload. If the target is
-- new, the source was split. If the source was deleted, it was merged.

CREATE TEMPORARY TABLE source_versions ON COMMIT DROP AS
SELECT *, osmq_internal.compute_upload_key(uid, edited_at) AS upload FROM pg_temp.highway_versions
WHERE
    osmq_internal.get_contributor_partition(uid, %(partition_count)s) = %(partition)s
    AND osmq.is_road(previous_tracked_values[2]) AND NOT follows_gap AND NOT follows_deletion AND isfinite(edited_at)
    AND (
        osmq_internal.get_end_nodes(previous_node_ids) <@ node_ids
        AND previous_node_ids[1] <> previous_node_ids[cardinality(previous_node_ids)]
    ) IS NOT TRUE
    AND node_ids IS DISTINCT FROM previous_node_ids;

CREATE TEMPORARY TABLE target_versions ON COMMIT DROP AS
SELECT way_id, version, uid, edited_at, node_ids, tracked_values FROM pg_temp.highway_versions
WHERE
    tracked_values[2] IS NOT NULL AND NOT follows_gap AND node_ids IS DISTINCT FROM previous_node_ids
    AND CASE WHEN isfinite(edited_at) THEN osmq_internal.compute_upload_key(uid, edited_at) END IN (
        SELECT unnest(ARRAY[g.upload - 1, g.upload, g.upload + 1]) FROM pg_temp.source_versions AS g
    );

ANALYZE pg_temp.source_versions (way_id, version, uid), pg_temp.target_versions (way_id, version, uid);

CREATE TEMPORARY TABLE lineage ON COMMIT DROP AS
WITH removed_segments AS MATERIALIZED (
    SELECT g.way_id, g.version, g.uid, g.edited_at, s.low, s.high
    FROM pg_temp.source_versions AS g, osmq_internal.list_node_pairs(g.previous_node_ids) AS s
    EXCEPT
    SELECT g.way_id, g.version, g.uid, g.edited_at, s.low, s.high
    FROM pg_temp.source_versions AS g, osmq_internal.list_node_pairs(g.node_ids) AS s
)

SELECT DISTINCT g.way_id AS source_way_id, g.version AS source_version, t.way_id AS target_way_id, t.version AS target_version
FROM pg_temp.target_versions AS t
CROSS JOIN osmq_internal.list_node_pairs(t.node_ids) AS s
INNER JOIN removed_segments AS g ON g.low = s.low AND g.high = s.high
WHERE
    g.way_id <> t.way_id AND g.uid IS NOT DISTINCT FROM t.uid
    AND osmq_internal.is_same_upload(g.edited_at, t.edited_at);

ANALYZE pg_temp.lineage;

-- A way that is split off at new nodes, as a bridge often is, shares no segment with the source. It is found in a chain
-- of ways with the same name and class that leads from a known target, through a new node, to the rest of the source.
WITH RECURSIVE unmatched_ways AS MATERIALIZED (
    SELECT t.way_id, t.uid, t.edited_at, t.tracked_values[1:2] AS name_and_class, e.entry_node_id, e.exit_node_id
    FROM
        pg_temp.target_versions AS t,
        osmq_internal.get_end_nodes(t.node_ids) AS ends (ids),
        LATERAL (VALUES (ends.ids[1], ends.ids[2]), (ends.ids[2], ends.ids[1])) AS e (entry_node_id, exit_node_id)
    WHERE
        t.version = 1
        AND NOT EXISTS (SELECT FROM pg_temp.lineage AS h WHERE h.target_way_id = t.way_id AND h.target_version = 1)
),

target_ends AS (
    SELECT h.source_way_id AS way_id, h.source_version AS version, array_agg(e.node_id) AS node_ids
    FROM pg_temp.lineage AS h
    INNER JOIN pg_temp.target_versions AS t ON t.way_id = h.target_way_id AND t.version = h.target_version
    CROSS JOIN unnest(osmq_internal.get_end_nodes(t.node_ids)) AS e (node_id)
    GROUP BY h.source_way_id, h.source_version
),

chains AS (
    SELECT
        g.way_id, g.version, g.uid, g.edited_at, g.previous_tracked_values[1:2] AS name_and_class,
        g.previous_node_ids AS old_nodes, g.node_ids AS kept_nodes, p.node_ids AS target_ends,
        e.node_id AS first_node_id, e.node_id AS last_node_id, '{}'::bigint[] AS target_way_ids
    FROM pg_temp.source_versions AS g
    LEFT JOIN target_ends AS p USING (way_id, version)
    CROSS JOIN unnest(osmq_internal.get_end_nodes(g.node_ids) || p.node_ids) AS e (node_id)
    WHERE g.node_ids IS NOT NULL
    UNION ALL
    SELECT
        c.way_id, c.version, c.uid, c.edited_at, c.name_and_class, c.old_nodes, c.kept_nodes, c.target_ends,
        c.first_node_id, l.exit_node_id AS last_node_id, c.target_way_ids || l.way_id AS target_way_ids
    FROM chains AS c
    INNER JOIN unmatched_ways AS l ON l.entry_node_id = c.last_node_id AND l.name_and_class = c.name_and_class
    WHERE
        l.uid IS NOT DISTINCT FROM c.uid AND osmq_internal.is_same_upload(c.edited_at, l.edited_at)
        AND l.way_id <> all(c.target_way_ids || c.way_id) AND cardinality(c.target_way_ids) < 3
        AND (c.target_way_ids = '{}' OR c.last_node_id <> all(c.old_nodes))
)

INSERT INTO pg_temp.lineage
SELECT DISTINCT way_id, version, unnest(target_way_ids) AS target_way_id, 1 AS target_version
FROM chains
WHERE
    last_node_id = any(old_nodes || target_ends) AND last_node_id <> all(kept_nodes) AND last_node_id <> first_node_id
    AND (cardinality(target_way_ids) > 1 OR NOT ARRAY[first_node_id, last_node_id] <@ old_nodes);
