SELECT
    count(*) AS trace_count,
    count(*) FILTER (WHERE t.started_at IS NULL) AS undated_count,
    count(*) FILTER (WHERE s.seconds IS NULL) AS untimed_count,
    min(t.started_at) AS first_started_at,
    max(t.started_at) AS last_started_at,
    (SELECT count(*) FROM osmq_data.trace_trips WHERE trace_trips.is_round_trip) AS round_trip_count
FROM osmq_data.traces AS t
INNER JOIN osmq_data.trace_slices AS s ON s.trace_id = t.trace_id AND s.seq = 0;
