ANALYZE pg_temp.changed_objects;

DROP TABLE IF EXISTS pg_temp.affected_objects;

-- This precedes the update, because osmq.ways_of_node searches at a node's stored position.
CREATE TEMPORARY TABLE affected_objects ON COMMIT DROP AS
WITH ways AS (
    SELECT osm_id AS way_id FROM pg_temp.changed_objects
    WHERE osm_type = 'way'
    UNION
    SELECT osmq.ways_of_node(t.osm_id) AS way_id
    FROM pg_temp.changed_objects AS t
    LEFT JOIN osmq_data.nodes AS o ON t.osm_id = o.node_id
    LEFT JOIN pg_temp.new_nodes AS n ON t.osm_id = n.node_id
    WHERE t.osm_type = 'node' AND (o.lon_e7 IS DISTINCT FROM n.lon_e7 OR o.lat_e7 IS DISTINCT FROM n.lat_e7)
),

relations AS (
    SELECT osm_id AS relation_id FROM pg_temp.changed_objects
    WHERE osm_type = 'relation'
    UNION
    SELECT relation_id
    FROM osmq_data.relation_members AS m
    INNER JOIN osmq_data.relations AS r USING (relation_id)
    WHERE
        m.member_id = any(array(SELECT way_id FROM ways)) AND m.member_type = 'way'
        AND osmq_internal.is_area_relation(r.tags)
)

SELECT
    array(SELECT osm_id FROM pg_temp.changed_objects WHERE osm_type = 'node') AS node_ids,
    array(SELECT way_id FROM ways) AS way_ids,
    array(SELECT relation_id FROM relations) AS relation_ids,
    -- What the changed ways and relations referred to, which may have been in the chosen area only through them.
    array(
        SELECT unnest(w.node_ids) FROM osmq_data.ways AS w INNER JOIN pg_temp.changed_objects AS c ON c.osm_id = w.way_id
        WHERE c.osm_type = 'way'
    ) AS old_node_ids,
    array(
        SELECT m.member_id FROM osmq_data.relation_members AS m
        WHERE m.relation_id = any(array(SELECT r.relation_id FROM relations AS r)) AND m.member_type = 'way'
    ) AS old_member_way_ids;

CREATE TEMPORARY TABLE old_states ON COMMIT DROP AS
SELECT s.* FROM pg_temp.affected_objects AS a, osmq_internal.list_object_states(a.node_ids, a.way_ids, a.relation_ids) AS s;

CREATE TEMPORARY TABLE old_counts ON COMMIT DROP AS
SELECT c.* FROM pg_temp.affected_objects AS a, osmq_internal.count_objects(a.node_ids, a.way_ids, a.relation_ids) AS c;
