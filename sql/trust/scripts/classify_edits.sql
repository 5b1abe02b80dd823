-- Classifies each version and each node move.
CREATE TEMPORARY TABLE edits ON COMMIT DROP AS
WITH transfers AS (
    SELECT source_way_id AS way_id, source_version AS version, bool_or(target_version = 1) AS to_new_way
    FROM pg_temp.lineage
    GROUP BY source_way_id, source_version
),

moved AS (SELECT DISTINCT way_id, saved_with_version AS version FROM pg_temp.way_moves),

versions AS (
    SELECT
        v.way_id, v.version, v.uid, v.edited_at, v.follows_gap, v.tracked_values,
        osmq_internal.get_middle_node(v.node_ids) AS node_id,
        coalesce(p.previous_tracked_values, v.previous_tracked_values) AS previous_tracked_values,
        CASE
            WHEN v.node_ids IS NULL THEN CASE WHEN h.way_id IS NULL THEN 'deleted' ELSE 'merged' END
            WHEN v.follows_deletion THEN 'restored'
            WHEN p.way_id IS NOT NULL OR h.to_new_way THEN 'split'
            WHEN v.previous_node_ids IS NULL THEN 'created'
            ELSE 'edited'
        END AS kind,
        v.tags_hash = coalesce(p.previous_tags_hash, v.previous_tags_hash) AS keeps_all_tags,
        v.node_ids = v.previous_node_ids AS keeps_nodes,
        m.way_id IS NOT NULL AS moves_nodes,
        v.version > min(v.version) OVER (PARTITION BY v.way_id, v.tags_hash, hash_array_extended(v.node_ids, 0))
            AS repeats_state
    FROM pg_temp.highway_versions AS v
    LEFT JOIN pg_temp.parents AS p ON p.way_id = v.way_id AND v.version = 1
    LEFT JOIN transfers AS h ON h.way_id = v.way_id AND h.version = v.version
    LEFT JOIN moved AS m ON m.way_id = v.way_id AND m.version = v.version
    WHERE v.was_ever_road
)

SELECT
    way_id, version, uid, uid AS version_uid, edited_at, kind, follows_gap, tracked_values, previous_tracked_values, node_id,
    kind IN ('edited', 'split', 'restored')
    AND (tracked_values <> previous_tracked_values OR moves_nodes OR (NOT keeps_nodes AND kind <> 'split')) AS is_tag_edit,
    kind IN ('deleted', 'merged')
    OR (repeats_state AND (kind = 'restored' OR NOT (keeps_all_tags AND keeps_nodes))) AS is_rollback,
    kind = 'split' AND keeps_all_tags AND NOT moves_nodes AS only_splits
FROM versions
UNION ALL
SELECT
    way_id, version, m.uid, v.uid AS version_uid, m.edited_at, 'moved' AS kind, FALSE AS follows_gap, v.tracked_values,
    v.tracked_values AS previous_tracked_values, v.node_id,
    TRUE AS is_tag_edit, FALSE AS is_rollback, FALSE AS only_splits
FROM pg_temp.way_moves AS m
INNER JOIN versions AS v USING (way_id, version)
WHERE m.saved_with_version IS NULL;

ANALYZE pg_temp.edits (way_id, version, kind);

-- Each way's own edits, preceded by those of its ancestors before each split.
CREATE TEMPORARY VIEW inherited_edits AS
WITH RECURSIVE ancestors AS (
    SELECT way_id, parent_id, split_version, -1 AS generation FROM pg_temp.parents
    UNION ALL
    SELECT a.way_id, p.parent_id, p.split_version, a.generation - 1 AS generation
    FROM ancestors AS a
    INNER JOIN pg_temp.parents AS p ON p.way_id = a.parent_id
) CYCLE parent_id SET is_cycle USING visited

SELECT way_id AS descendant_id, 0 AS generation, * FROM pg_temp.edits
UNION ALL
SELECT a.way_id AS descendant_id, a.generation, e.*
FROM ancestors AS a
INNER JOIN pg_temp.edits AS e ON e.way_id = a.parent_id AND e.version < a.split_version
WHERE NOT a.is_cycle;

CREATE TEMPORARY VIEW extracted_edits AS
WITH sequenced AS (
    SELECT
        descendant_id, generation, version, uid, version_uid, edited_at, kind, follows_gap, is_tag_edit, is_rollback,
        only_splits, node_id,
        cardinality(array_remove(tracked_values, NULL)) AS tags,
        coalesce(osmq.is_road(tracked_values[2]), FALSE) AS is_road,
        row_number() OVER edit_order AS seq,
        kind = 'edited' AND NOT is_tag_edit AND NOT follows_gap AND uid <> lag(uid) OVER edit_order AS is_confirmation
    FROM pg_temp.inherited_edits
    WINDOW edit_order AS (PARTITION BY descendant_id ORDER BY generation, version, edited_at, uid)
),

with_first_edits AS (
    SELECT *, uid IS NOT NULL AND seq = min(seq) OVER (PARTITION BY descendant_id, uid) AS is_first_by_user
    FROM sequenced
),

counted AS (
    SELECT
        *,
        max(edited_at) FILTER (WHERE NOT only_splits) OVER preceding_edits AS last_changed_at,
        count(*) FILTER (WHERE kind <> 'moved') OVER preceding_edits AS versions,
        count(*) FILTER (WHERE is_confirmation) OVER preceding_edits AS confirmations,
        count(*) FILTER (WHERE is_first_by_user) OVER preceding_edits AS users,
        count(*) FILTER (WHERE is_tag_edit) OVER preceding_edits AS tag_edits,
        count(*) FILTER (WHERE is_rollback) OVER preceding_edits AS rollbacks,
        bool_or(follows_gap) OVER preceding_edits AS has_gap,
        min(edited_at) FILTER (WHERE generation = 0) OVER later AS replaced_at
    FROM with_first_edits
    WINDOW
        preceding_edits AS (PARTITION BY descendant_id ORDER BY seq ROWS UNBOUNDED PRECEDING),
        later AS (PARTITION BY descendant_id ORDER BY seq DESC ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
)

SELECT
    c.descendant_id AS way_id, c.edited_at, coalesce(c.replaced_at, 'infinity') AS replaced_at, c.last_changed_at,
    osmq.cell_id(p.lon, p.lat) AS cell_id,
    c.version, c.uid, c.version_uid, c.versions, c.confirmations, c.users, c.tag_edits, c.rollbacks, c.tags,
    c.is_road, c.follows_gap, c.has_gap, c.kind
FROM counted AS c, osmq_internal.find_node_position(c.node_id, c.descendant_id, c.edited_at) AS p
WHERE c.generation = 0;

CREATE TEMPORARY VIEW extracted_values AS
WITH changes AS (
    SELECT
        descendant_id, generation, way_id, version, uid, edited_at, follows_gap,
        coalesce(osmq.is_road(tracked_values[2]), FALSE) AS is_road,
        unnest(osmq_internal.list_tracked_keys()) AS key,
        unnest(tracked_values) AS value,
        unnest(previous_tracked_values) AS previous_value
    FROM pg_temp.inherited_edits
    WHERE kind NOT IN ('deleted', 'merged') AND tracked_values IS DISTINCT FROM previous_tracked_values
),

intervals AS (
    SELECT
        *,
        lead(CASE WHEN NOT follows_gap THEN uid END) OVER edit_order AS ended_by,
        lead(edited_at, 1, 'infinity') OVER edit_order AS ended_at,
        lead(generation, 1, 0) OVER edit_order AS ended_in_generation,
        lead(NOT follows_gap, 1, FALSE) OVER edit_order AND (uid IS DISTINCT FROM lead(uid) OVER edit_order)
            AS is_ended_by_another
    FROM changes
    WHERE value IS DISTINCT FROM previous_value
    WINDOW edit_order AS (PARTITION BY descendant_id, key ORDER BY generation, version)
)

SELECT
    s.descendant_id AS way_id,
    CASE WHEN s.generation = 0 THEN s.edited_at ELSE p.split_at END AS valid_from,
    s.ended_at AS valid_until, s.edited_at AS set_at, s.way_id AS set_on_way_id, s.version AS set_in_version,
    CASE WHEN NOT s.follows_gap THEN s.uid END AS set_by,
    s.ended_by, s.is_road AS is_set_on_road, s.is_ended_by_another, s.key, s.value
FROM intervals AS s
LEFT JOIN pg_temp.parents AS p ON p.way_id = s.descendant_id
WHERE s.value IS NOT NULL AND s.ended_in_generation = 0;
