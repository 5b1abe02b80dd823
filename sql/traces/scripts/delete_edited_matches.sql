-- Deletes the matches and shortest routes that the edits after `since` can change. Returns the traces of those matches.
DROP TABLE IF EXISTS pg_temp.relevant_edits, pg_temp.edited_traces;

CREATE TEMPORARY TABLE relevant_edits ON COMMIT DROP AS
WITH states AS MATERIALIZED (
    SELECT * FROM osmq_internal.list_edits_since(%(since)s)
),

-- With equal tags and geometry, the nodes may have been replaced, so only edits of other tags can be ignored.
ignored AS (
    SELECT osm_type, osm_id FROM states
    GROUP BY osm_type, osm_id
    HAVING count(*) = 2 AND count(DISTINCT tags) = 2 AND count(DISTINCT geom::bytea) = 1
        AND count(DISTINCT osmq_internal.filter_matching_tags(tags)) = 1
)

SELECT s.geom, CASE WHEN s.osm_type = 'node' THEN TRUE ELSE osmq_internal.is_network_way(s.tags) IS TRUE END AS is_network
FROM states AS s
WHERE (s.osm_type, s.osm_id) NOT IN (SELECT i.osm_type, i.osm_id FROM ignored AS i) AND s.geom IS NOT NULL AND CASE
    WHEN s.osm_type = 'node' THEN s.tags ? 'barrier'
    ELSE
        osmq_internal.is_network_way(s.tags) OR st_dimension(s.geom) = 2 AND osmq_internal.is_open_area(s.tags)
        OR osmq_internal.get_non_highway_radius_m(s.tags, 0) IS NOT NULL
END
UNION ALL
SELECT DISTINCT coalesce(osmq_internal.make_node_point(n.lon_e7, n.lat_e7), w.line::geometry) AS geom, TRUE AS is_network
FROM states AS s
INNER JOIN osmq_data.relation_members AS m ON m.relation_id = s.osm_id AND m.role = 'via'
LEFT JOIN osmq_data.nodes AS n ON m.member_type = 'node' AND n.node_id = m.member_id
LEFT JOIN osmq_data.ways AS w ON m.member_type = 'way' AND w.way_id = m.member_id
WHERE s.osm_type = 'relation' AND s.tags ->> 'type' = 'restriction';

ANALYZE pg_temp.relevant_edits;

CREATE TEMPORARY TABLE edited_traces ON COMMIT DROP AS
SELECT s.trace_id
FROM pg_temp.relevant_edits AS e
INNER JOIN osmq_data.trace_slices AS s ON s.geom && osmq.box_around(e.geom, 100)
INNER JOIN osmq_data.trace_matches AS m USING (slice_id)
WHERE CASE
    WHEN e.is_network THEN st_dwithin(osmq.in_metres(s.geom, st_ymin(e.geom)), osmq.in_metres(e.geom, st_ymin(e.geom)), 100)
    -- Other objects only classify the segments that are off the network. 8 is the evidence bit of missing_segment.
    ELSE m.slice_evidence & 8 <> 0
END
UNION
-- A junction that is added or removed changes an edge, even far from the fixes.
SELECT s.trace_id
FROM pg_temp.relevant_edits AS e
INNER JOIN osmq_data.trace_edges AS x ON st_intersects(x.geom, e.geom)
INNER JOIN osmq_data.trace_matches AS m ON m.edge_ids @> ARRAY[x.edge_id]
INNER JOIN osmq_data.trace_slices AS s USING (slice_id)
WHERE e.is_network;

SELECT osmq_internal.delete_trace_matches(array(SELECT trace_id FROM pg_temp.edited_traces));

-- A route that is no longer than the shortest one stays inside the ellipse whose foci are the trip's ends.
WITH deleted AS (
    DELETE FROM osmq_data.trace_shortest_routes AS r
    USING pg_temp.relevant_edits AS e, osmq_data.trace_trips AS t
    WHERE e.is_network AND t.search_box && e.geom AND r.trip_id = t.trip_id
        AND st_distance(st_startpoint(t.ends)::geography, e.geom::geography, FALSE)
        + st_distance(st_endpoint(t.ends)::geography, e.geom::geography, FALSE) <= r.length_m + 1
    RETURNING r.trip_id
)

SELECT osmq_internal.mark_usage_outdated(array(
    SELECT s.trace_id FROM deleted AS d INNER JOIN osmq_data.trace_slices AS s ON s.slice_id = d.trip_id
));

SELECT trace_id FROM pg_temp.edited_traces;
