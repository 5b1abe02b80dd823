-- Copies each slice's route hash and features, by name, into its new label.
UPDATE osmq_data.trace_labels AS l
SET
    route_hash = osmq_internal.compute_route_hash(m.way_ids, m.slice_id),
    features = (SELECT jsonb_object_agg(f.name, f.value) FROM unnest(%(names)s::text[], m.features) AS f (name, value))
FROM osmq_data.trace_matches AS m
WHERE m.slice_id = l.slice_id AND l.features IS NULL;
