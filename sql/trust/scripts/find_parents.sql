CREATE TEMPORARY TABLE lineage ON COMMIT DROP AS
SELECT * FROM osmq_data.way_lineage
WHERE source_way_id IN (SELECT v.way_id FROM pg_temp.highway_versions AS v);

ANALYZE pg_temp.lineage;

-- A parent is older than its child, so no way descends from itself.
CREATE TEMPORARY TABLE parents ON COMMIT DROP AS
SELECT DISTINCT ON (t.way_id)
    t.way_id, g.way_id AS parent_id, g.version AS split_version, t.edited_at AS split_at,
    g.previous_tracked_values, g.previous_tags_hash
FROM pg_temp.lineage AS h
INNER JOIN pg_temp.highway_versions AS g ON g.way_id = h.source_way_id AND g.version = h.source_version
INNER JOIN pg_temp.highway_versions AS t ON t.way_id = h.target_way_id AND t.version = h.target_version
WHERE t.version = 1 AND g.previous_edited_at < t.edited_at
ORDER BY t.way_id, greatest(g.edited_at - t.edited_at, t.edited_at - g.edited_at), g.way_id, g.version;

-- A way that became a footway when it was split off was a road before.
UPDATE pg_temp.highway_versions SET was_ever_road = TRUE
WHERE NOT was_ever_road AND way_id IN (SELECT p.way_id FROM pg_temp.parents AS p);

ANALYZE pg_temp.parents (way_id, parent_id);
