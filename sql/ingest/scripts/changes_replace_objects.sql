DELETE FROM osmq_data.deletions AS d USING pg_temp.changed_objects AS t
WHERE d.osm_type = t.osm_type AND d.osm_id = t.osm_id;
INSERT INTO osmq_data.deletions (osm_id, osm_type, version)
SELECT osm_id, osm_type, version FROM pg_temp.changed_objects
WHERE is_deleted;

DELETE FROM osmq_data.nodes USING pg_temp.changed_objects
WHERE osm_type = 'node' AND osm_id = node_id;
DELETE FROM osmq_data.points USING pg_temp.changed_objects
WHERE osm_type = 'node' AND osm_id = node_id;
DELETE FROM osmq_data.ways USING pg_temp.changed_objects
WHERE osm_type = 'way' AND osm_id = way_id;
DELETE FROM osmq_data.relations USING pg_temp.changed_objects
WHERE osm_type = 'relation' AND osm_id = relation_id;
DELETE FROM osmq_data.relation_members USING pg_temp.changed_objects
WHERE osm_type = 'relation' AND osm_id = relation_id;

INSERT INTO osmq_data.nodes SELECT * FROM pg_temp.new_nodes;
INSERT INTO osmq_data.points SELECT * FROM pg_temp.new_points;
INSERT INTO osmq_data.ways (way_id, edited_at, version, uid, tags, node_ids)
SELECT way_id, edited_at, version, uid, tags, node_ids FROM pg_temp.new_ways;
INSERT INTO osmq_data.relations SELECT * FROM pg_temp.new_relations;
INSERT INTO osmq_data.relation_members SELECT * FROM pg_temp.new_relation_members;

-- The ways whose geometry must be rebuilt, with their tags in enough of OPL's syntax for the area rule.
CREATE TEMPORARY TABLE affected_ways ON COMMIT DROP AS
SELECT
    w.way_id,
    w.node_ids,
    (
        SELECT coalesce(string_agg(translate(key, ',=', '%%') || '=' || translate(value, ',=', '%%'), ','), '')
        FROM jsonb_each_text(w.tags)
    ) AS tags
FROM osmq_data.ways AS w
WHERE w.way_id = any(array(SELECT unnest(way_ids) FROM pg_temp.affected_objects));

CREATE TEMPORARY TABLE way_geometries (way_id bigint, issue text, line geometry, area geometry) ON COMMIT DROP;
