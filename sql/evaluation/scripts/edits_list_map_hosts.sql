-- A fixed random sample of the map's tagged nodes and complete ways, as hosts for injected edits.
SELECT s.osm_type, s.osm_id, s.version, s.tags AS old_tags, s.refs AS old_refs, s.geom AS old_geom
FROM osmq_internal.list_versioned_states(
    array(SELECT node_id FROM osmq_data.points ORDER BY hashint8(node_id) LIMIT %(max_count)s),
    array(SELECT way_id FROM osmq_data.ways WHERE tags <> '{}' AND flaw IS NULL ORDER BY hashint8(way_id) LIMIT %(max_count)s),
    '{}'
) AS s
WHERE NOT osmq.is_near_edge(osmq.anchor(s.geom))
ORDER BY osmq.stable_id(s.osm_type || s.osm_id);
