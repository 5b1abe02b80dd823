-- Lists the labels that still apply to their slice's match.
SELECT l.slice_id, s.trace_id, l.cause, l.second_cause, l.features, e.open_share, e.outside_m, e.is_non_highway
FROM osmq_data.trace_labels AS l
INNER JOIN osmq_internal.trace_model_inputs AS e USING (slice_id)
INNER JOIN osmq_data.trace_slices AS s USING (slice_id)
WHERE e.label IS NOT NULL
ORDER BY l.slice_id;
