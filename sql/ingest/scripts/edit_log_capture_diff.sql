CREATE TEMPORARY TABLE log_objects ON COMMIT DROP AS
SELECT node_ids, way_ids, relation_ids FROM pg_temp.affected_objects;

CREATE TEMPORARY TABLE log_old_states ON COMMIT DROP AS
SELECT s.* FROM pg_temp.log_objects AS a, osmq_internal.list_versioned_states(a.node_ids, a.way_ids, a.relation_ids) AS s;
