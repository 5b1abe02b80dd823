-- The columns id and label are those that `osmq label traces` reads.
SELECT
    slice_id AS id,
    CASE WHEN labelled THEN concat_ws(';', cause, second_cause) END AS label,
    trace, seq, cause, second_cause,
    round(anomaly_probability::numeric, 3)::float8 AS probability,
    round(st_x(osmq.anchor(geom))::numeric, 5)::float8 AS lon,
    round(st_y(osmq.anchor(geom))::numeric, 5)::float8 AS lat
FROM osmq.trace_slices
WHERE anomalous OR NOT %(only_anomalous)s
ORDER BY trace, trace_id, seq
LIMIT %(max_rows)s;
