CREATE TEMPORARY TABLE new_nodes (LIKE osmq_data.nodes) ON COMMIT DROP;
CREATE TEMPORARY TABLE new_points (LIKE osmq_data.points) ON COMMIT DROP;
CREATE TEMPORARY TABLE new_ways (LIKE osmq_data.ways INCLUDING GENERATED) ON COMMIT DROP;
CREATE TEMPORARY TABLE new_relations (LIKE osmq_data.relations) ON COMMIT DROP;
CREATE TEMPORARY TABLE new_relation_members (LIKE osmq_data.relation_members) ON COMMIT DROP;
CREATE TEMPORARY TABLE new_node_history (LIKE osmq_data.node_history) ON COMMIT DROP;
CREATE TEMPORARY TABLE new_way_history (LIKE osmq_data.way_history) ON COMMIT DROP;
CREATE TEMPORARY TABLE new_relation_history (LIKE osmq_data.relation_history) ON COMMIT DROP;

-- For a change file: each object with its last version, the time of its first version, and whether it ends deleted.
CREATE TEMPORARY TABLE changed_objects (
    osm_type text, osm_id bigint, version integer, first_edited_at timestamptz, is_deleted boolean,
    edited_at timestamptz, uid integer, changeset_id bigint
) ON COMMIT DROP;
