SELECT
    t.trace_id, t.trace, t.track, t.mode, t.set_aside, t.started_at, t.points,
    round(sum(s.tl)::numeric / 1000, 1)::float8 AS km,
    count(s.slice_id) AS slices,
    count(*) FILTER (WHERE s.anomalous) AS anomalous
FROM osmq.traces AS t
LEFT JOIN osmq.trace_slices AS s USING (trace_id)
GROUP BY t.trace_id, t.trace, t.track, t.mode, t.set_aside, t.started_at, t.points
ORDER BY t.trace, t.track, t.trace_id
LIMIT %(max_rows)s;
