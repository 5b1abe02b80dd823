-- Pairs every version of way_ids with the previous version that is not a deletion.
CREATE TEMPORARY TABLE highway_versions ON COMMIT DROP AS
WITH versions AS (
    SELECT
        way_id, version, uid, edited_at, replaced_at, node_ids,
        osmq_internal.extract_tracked_values(tags) AS tracked_values,
        jsonb_hash_extended(tags, 0) AS tags_hash
    FROM osmq_internal.way_versions
    WHERE way_id = any(%(way_ids)s::bigint[])
)

SELECT
    *,
    bool_or(osmq.is_road(tracked_values[2])) OVER (PARTITION BY way_id) AS was_ever_road,
    coalesce(version > lag(version, 1, 0) OVER way + 1, FALSE) AS follows_gap,
    lag(node_ids IS NULL, 1, FALSE) OVER way AS follows_deletion,
    lag(edited_at) OVER way AS previous_edited_at,
    lead(uid) OVER way AS next_uid,
    coalesce(lag(node_ids) OVER way, lag(node_ids, 2) OVER way) AS previous_node_ids,
    coalesce(lag(tags_hash) OVER way, lag(tags_hash, 2) OVER way) AS previous_tags_hash,
    CASE WHEN lag(node_ids IS NULL) OVER way THEN lag(tracked_values, 2) OVER way ELSE lag(tracked_values) OVER way END
        AS previous_tracked_values
FROM versions
WINDOW way AS (PARTITION BY way_id ORDER BY version);

ANALYZE pg_temp.highway_versions (way_id, version, uid, edited_at, was_ever_road, follows_gap);
