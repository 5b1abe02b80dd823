-- Stores the rows of new_predictions that changed. The edges of a new slice are already marked as outdated.
ANALYZE pg_temp.new_predictions (slice_id);

INSERT INTO osmq_data.trace_outdated_edges
SELECT unnest(m.edge_ids) AS edge_id
FROM pg_temp.new_predictions AS n
INNER JOIN osmq_data.trace_predictions AS p USING (slice_id)
INNER JOIN osmq_data.trace_matches AS m USING (slice_id)
WHERE n.unsound_bits <> p.unsound_bits;

INSERT INTO osmq_data.trace_predictions
SELECT n.slice_id, n.anomaly_probability, n.cause, n.second_cause, n.labelled, n.unsound_bits, d.sound_m, d.unsound_m
FROM pg_temp.new_predictions AS n
LEFT JOIN osmq_data.trace_predictions AS p USING (slice_id)
CROSS JOIN LATERAL (
    SELECT
        coalesce(sum(x.distance_m) FILTER (WHERE x.evidence & n.unsound_bits = 0), 0) AS sound_m,
        coalesce(sum(x.distance_m) FILTER (WHERE x.evidence & n.unsound_bits <> 0), 0) AS unsound_m
    FROM osmq_data.trace_matches AS m, unnest(m.distances_m, m.evidence) AS x (distance_m, evidence)
    WHERE m.slice_id = n.slice_id
) AS d
WHERE (n.anomaly_probability, n.cause, n.second_cause, n.labelled)
    IS DISTINCT FROM (p.anomaly_probability, p.cause, p.second_cause, p.labelled)
ON CONFLICT (slice_id) DO UPDATE
    SET
        anomaly_probability = excluded.anomaly_probability, cause = excluded.cause, second_cause = excluded.second_cause,
        labelled = excluded.labelled, unsound_bits = excluded.unsound_bits, sound_m = excluded.sound_m,
        unsound_m = excluded.unsound_m;

SELECT osmq_internal.analyze_trace_tables('{trace_predictions}', count(*)) FROM pg_temp.new_predictions;

DROP TABLE pg_temp.new_predictions;
