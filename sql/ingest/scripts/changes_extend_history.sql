-- A deletion that repeats the old version also repeats its time, so nothing is replaced before the history's end.
CREATE TEMPORARY TABLE replacements ON COMMIT DROP AS
SELECT t.osm_type, t.osm_id, greatest(t.first_edited_at, h.complete_until + interval '1 second') AS replaced_at
FROM pg_temp.changed_objects AS t, osmq_data.history AS h;

ANALYZE pg_temp.replacements;

UPDATE osmq_data.node_history AS p SET replaced_at = r.replaced_at FROM pg_temp.replacements AS r
WHERE r.osm_type = 'node' AND p.node_id = r.osm_id AND p.replaced_at IS NULL;
UPDATE osmq_data.way_history AS p SET replaced_at = r.replaced_at FROM pg_temp.replacements AS r
WHERE r.osm_type = 'way' AND p.way_id = r.osm_id AND p.replaced_at IS NULL;
UPDATE osmq_data.relation_history AS p SET replaced_at = r.replaced_at FROM pg_temp.replacements AS r
WHERE r.osm_type = 'relation' AND p.relation_id = r.osm_id AND p.replaced_at IS NULL;

-- The replaced versions are inserted first, so that they take precedence over such a deletion.
WITH nodes AS (
    INSERT INTO osmq_data.node_history (node_id, edited_at, replaced_at, version, uid, lon_e7, lat_e7, tags)
    SELECT node_id, n.edited_at, r.replaced_at, coalesce(n.version, 0), n.uid, n.lon_e7, n.lat_e7, p.tags
    FROM pg_temp.replacements AS r
    INNER JOIN osmq_data.nodes AS n ON r.osm_type = 'node' AND r.osm_id = n.node_id AND n.edited_at IS NOT NULL
    LEFT JOIN osmq_data.points AS p USING (node_id)
    UNION ALL
    SELECT node_id, edited_at, replaced_at, version, uid, lon_e7, lat_e7, tags FROM pg_temp.new_node_history
    ON CONFLICT DO NOTHING
    RETURNING node_id
),

ways AS (
    INSERT INTO osmq_data.way_history (way_id, edited_at, replaced_at, version, uid, tags, node_ids)
    SELECT w.way_id, w.edited_at, r.replaced_at, coalesce(w.version, 0), w.uid, w.tags, w.node_ids
    FROM pg_temp.replacements AS r
    INNER JOIN osmq_data.ways AS w ON r.osm_type = 'way' AND r.osm_id = w.way_id AND w.edited_at IS NOT NULL
    UNION ALL
    SELECT way_id, edited_at, replaced_at, version, uid, tags, node_ids FROM pg_temp.new_way_history
    ON CONFLICT DO NOTHING
    RETURNING way_id
),

relations AS (
    INSERT INTO osmq_data.relation_history (relation_id, edited_at, replaced_at, first_way_id, version, uid, tags)
    SELECT
        x.relation_id, x.edited_at, r.replaced_at,
        (
            SELECT m.member_id FROM osmq_data.relation_members AS m
            WHERE m.relation_id = x.relation_id AND m.member_type = 'way'
            ORDER BY m.seq LIMIT 1
        ),
        coalesce(x.version, 0), x.uid, x.tags
    FROM pg_temp.replacements AS r
    INNER JOIN osmq_data.relations AS x ON r.osm_type = 'relation' AND r.osm_id = x.relation_id AND x.edited_at IS NOT NULL
    UNION ALL
    SELECT relation_id, edited_at, replaced_at, first_way_id, version, uid, tags FROM pg_temp.new_relation_history
    ON CONFLICT DO NOTHING
    RETURNING relation_id
)

UPDATE osmq_data.history
SET past_versions = past_versions + (SELECT count(*) FROM nodes) + (SELECT count(*) FROM ways) + (SELECT count(*) FROM relations);

-- A restored version is current again.
DELETE FROM osmq_data.node_history AS p USING pg_temp.new_nodes AS n
WHERE p.node_id = n.node_id AND p.version = n.version;
DELETE FROM osmq_data.way_history AS p USING pg_temp.new_ways AS n
WHERE p.way_id = n.way_id AND p.version = n.version;
DELETE FROM osmq_data.relation_history AS p USING pg_temp.new_relations AS n
WHERE p.relation_id = n.relation_id AND p.version = n.version;
