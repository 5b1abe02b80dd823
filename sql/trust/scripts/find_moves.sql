-- Moves of a road's nodes, within the lifetime of the way's version that holds them. Those saved together with that
-- version or the next belong to it; the others are edits of their own, one per contributor and day.
CREATE TEMPORARY TABLE node_moves ON COMMIT DROP AS
SELECT new.node_id, new.edited_at, new.uid
FROM osmq_data.node_history AS old
INNER JOIN osmq_internal.node_versions AS new ON new.node_id = old.node_id AND new.version = old.version + 1
WHERE
    new.version > 1 AND (new.lon_e7 <> old.lon_e7 OR new.lat_e7 <> old.lat_e7)
    AND (SELECT osmq_internal.has_history())
    AND old.node_id = any(
        array(SELECT DISTINCT unnest(v.node_ids) FROM pg_temp.highway_versions AS v WHERE v.was_ever_road)
    );

ANALYZE pg_temp.node_moves (node_id);

CREATE TEMPORARY TABLE way_moves ON COMMIT DROP AS
SELECT
    v.way_id,
    v.version,
    m.uid,
    CASE
        WHEN (m.uid IS NOT DISTINCT FROM v.uid) AND osmq_internal.is_same_upload(m.edited_at, v.edited_at)
            THEN v.version
        WHEN v.replaced_at = 'infinity' THEN NULL
        WHEN (m.uid IS NOT DISTINCT FROM v.next_uid) AND osmq_internal.is_same_upload(m.edited_at, v.replaced_at)
            THEN v.version + 1
    END AS saved_with_version,
    min(m.edited_at) AS edited_at
FROM (
    SELECT way_id, version, uid, next_uid, edited_at, replaced_at, unnest(node_ids) AS node_id
    FROM pg_temp.highway_versions
    WHERE was_ever_road AND EXISTS (SELECT FROM pg_temp.node_moves)
) AS v
INNER JOIN pg_temp.node_moves AS m USING (node_id)
WHERE m.edited_at > v.edited_at AND m.edited_at <= v.replaced_at
GROUP BY v.way_id, v.version, m.uid, saved_with_version, osmq_internal.truncate_to_day(m.edited_at);

ANALYZE pg_temp.way_moves (way_id, version, saved_with_version);
