-- A load that was rolled back leaves its row counts in the statistics.
ANALYZE osmq_data.nodes (node_id), osmq_data.points (node_id), osmq_data.ways (way_id), osmq_data.relations (relation_id);

-- Compares the staged map with the stored one, before they are merged.
CREATE TEMPORARY TABLE log_objects ON COMMIT DROP AS
SELECT
    array(
        SELECT node_id FROM osmq_data.points AS o FULL JOIN pg_temp.new_points AS n USING (node_id)
        WHERE (o.tags, o.geom) IS DISTINCT FROM (n.tags, n.geom)
    ) AS node_ids,
    array(
        SELECT way_id FROM osmq_data.ways AS o FULL JOIN pg_temp.new_ways AS n USING (way_id)
        WHERE
            (o.tags, o.node_ids) IS DISTINCT FROM (n.tags, n.node_ids)
            OR coalesce(o.flaw, n.flaw, '') <> 'clipped' AND (o.line, o.area) IS DISTINCT FROM (n.line, n.area)
    ) AS way_ids,
    array(
        SELECT relation_id FROM osmq_data.relations AS o FULL JOIN pg_temp.new_relations AS n USING (relation_id)
        WHERE (o.tags, o.version) IS DISTINCT FROM (n.tags, n.version)
    ) AS relation_ids;

CREATE TEMPORARY TABLE log_old_states ON COMMIT DROP AS
SELECT s.* FROM pg_temp.log_objects AS a, osmq_internal.list_versioned_states(a.node_ids, a.way_ids, a.relation_ids) AS s;
