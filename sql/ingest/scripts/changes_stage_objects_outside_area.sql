-- Stages as deletions the objects that a load with the chosen area would no longer select, and returns one of them.
CREATE TEMPORARY TABLE outside_relations ON COMMIT DROP AS
WITH candidates AS (
    SELECT unnest(relation_ids) AS relation_id FROM pg_temp.affected_objects
    UNION
    SELECT m.relation_id FROM osmq_data.relation_members AS m
    WHERE m.member_id = any(array(SELECT unnest(a.node_ids || a.way_ids) FROM pg_temp.affected_objects AS a))
)

SELECT relation_id, r.version
FROM candidates
INNER JOIN osmq_data.relations AS r USING (relation_id)
WHERE NOT EXISTS (
    SELECT FROM osmq_data.relation_members AS m
    WHERE m.relation_id = r.relation_id AND osmq_internal.has_node_in_chosen_area(m.member_type, m.member_id)
);

CREATE TEMPORARY TABLE outside_ways ON COMMIT DROP AS
SELECT w.way_id, w.version, w.node_ids
FROM osmq_data.ways AS w
WHERE
    w.way_id = any(array(SELECT unnest(a.way_ids || a.old_member_way_ids) FROM pg_temp.affected_objects AS a))
    AND NOT osmq_internal.has_node_in_chosen_area('way', w.way_id)
    AND NOT EXISTS (
        SELECT FROM osmq_data.relation_members AS m
        INNER JOIN osmq_data.relations AS r USING (relation_id)
        WHERE
            m.member_id = w.way_id AND m.member_type = 'way' AND r.tags ->> 'type' = 'multipolygon'
            AND r.relation_id NOT IN (SELECT o.relation_id FROM pg_temp.outside_relations AS o)
    );

TRUNCATE
    pg_temp.changed_objects, pg_temp.new_nodes, pg_temp.new_points, pg_temp.new_ways, pg_temp.new_relations,
    pg_temp.new_relation_members;

INSERT INTO pg_temp.changed_objects (osm_type, osm_id, version, is_deleted)
SELECT 'relation' AS osm_type, relation_id, version, TRUE AS is_deleted FROM pg_temp.outside_relations
UNION ALL
SELECT 'way' AS osm_type, way_id, version, TRUE AS is_deleted FROM pg_temp.outside_ways
UNION ALL
SELECT 'node' AS osm_type, n.node_id, n.version, TRUE AS is_deleted
FROM osmq_data.nodes AS n
WHERE
    n.node_id = any(array(
        SELECT unnest(a.node_ids || a.old_node_ids) FROM pg_temp.affected_objects AS a
        UNION
        SELECT unnest(o.node_ids) FROM pg_temp.outside_ways AS o
    ))
    AND CASE WHEN NOT osmq_internal.has_node_in_chosen_area('node', n.node_id) THEN
        array(SELECT osmq.ways_of_node(n.node_id)) <@ array(SELECT o.way_id FROM pg_temp.outside_ways AS o)
    END;

SELECT osm_type, osm_id FROM pg_temp.changed_objects
ORDER BY osm_type, osm_id
LIMIT 1;
