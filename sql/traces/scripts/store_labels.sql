INSERT INTO osmq_data.trace_labels (slice_id, cause, second_cause)
SELECT * FROM unnest(%(slice_ids)s::bigint[], %(causes)s::text[], %(second_causes)s::text[])
ON CONFLICT (slice_id) DO UPDATE
    SET
        cause = excluded.cause, second_cause = excluded.second_cause, features = NULL, route_hash = NULL,
        labelled_at = now();

SELECT osmq_internal.mark_changed('traces.labels');
