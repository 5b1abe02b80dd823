-- Returns a staged object that has the stored version number but other content.
SELECT 'node' AS osm_type, node_id AS osm_id
FROM pg_temp.new_nodes AS n
INNER JOIN osmq_data.nodes AS o USING (node_id, version)
LEFT JOIN pg_temp.new_points AS p USING (node_id)
WHERE n.lon_e7 <> o.lon_e7 OR n.lat_e7 <> o.lat_e7 OR p.tags IS DISTINCT FROM osmq_internal.get_object_tags('node', node_id)
UNION ALL
SELECT 'way' AS osm_type, way_id AS osm_id
FROM pg_temp.new_ways AS n
INNER JOIN osmq_data.ways AS o USING (way_id, version)
WHERE n.tags <> o.tags OR n.node_ids <> o.node_ids
UNION ALL
SELECT 'relation' AS osm_type, relation_id AS osm_id
FROM pg_temp.new_relations AS n
INNER JOIN osmq_data.relations AS o USING (relation_id, version)
WHERE
    n.tags <> o.tags
    OR array(SELECT m::text FROM pg_temp.new_relation_members AS m WHERE m.relation_id = n.relation_id ORDER BY m.seq)
    <> array(SELECT m::text FROM osmq_data.relation_members AS m WHERE m.relation_id = n.relation_id ORDER BY m.seq)
ORDER BY osm_type, osm_id
LIMIT 1;
