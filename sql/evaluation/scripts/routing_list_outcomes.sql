-- An injected fault is found by one that cuts off its way, or that names its way within 15 m of the site.
WITH reported AS MATERIALIZED (SELECT subject FROM osmq_internal.reported_routing_faults)

SELECT i.fault_type, i.way_id, count(f.subject) > 0 AS is_candidate, count(r.subject) > 0 AS is_reported
FROM pg_temp.injected_faults AS i
LEFT JOIN osmq_data.routing_faults AS f ON f.extent && osmq.box_around(i.point, 15) AND (
    i.way_id = any(f.cut_off_way_ids) OR i.way_id IN (f.way_id, f.other_way_id) AND i.oneway IS NULL
)
LEFT JOIN reported AS r USING (subject)
GROUP BY i.fault_type, i.way_id;
