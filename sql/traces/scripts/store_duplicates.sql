-- Stores the pairs of traces, one of them in trace_ids, that are exports of one recording. A trimmed, resampled or
-- converted export has another id, but keeps fixes: six of eight probes coincide with fixes of the other trace, within
-- the rounding to five decimals, and at the same time if both have dates. Independent recordings differ by metres.
WITH slice_counts AS (
    SELECT trace_id, count(*) AS slice_count FROM osmq_data.trace_slices
    WHERE trace_id IN (
        SELECT s.trace_id FROM osmq_data.trace_slices AS s
        WHERE s.geom && (
            SELECT st_expand(st_setsrid(st_extent(n.geom), 4326), 1e-5) FROM osmq_data.trace_slices AS n
            WHERE n.trace_id = any(%(trace_ids)s::bigint[])
        )
    )
    GROUP BY trace_id
),

probes AS MATERIALIZED (
    SELECT c.trace_id, p.probe_index, t.started_at, st_pointn(s.geom, v.vertex) AS point, s.seconds[v.vertex] AS seconds
    FROM slice_counts AS c
    INNER JOIN osmq_data.traces AS t USING (trace_id)
    CROSS JOIN generate_series(1, 15, 2) AS p (probe_index)
    INNER JOIN osmq_data.trace_slices AS s ON s.trace_id = c.trace_id AND s.seq = c.slice_count * p.probe_index / 16
    CROSS JOIN LATERAL (SELECT 1 + mod(c.slice_count * p.probe_index, 16)::integer * st_npoints(s.geom) / 16 AS vertex) AS v  -- noqa: ST05
),

pairs AS (
    SELECT p.trace_id, s.trace_id AS other_trace_id
    FROM probes AS p
    INNER JOIN osmq_data.trace_slices AS s ON s.geom && st_expand(p.point, 8e-6) AND s.trace_id <> p.trace_id
    INNER JOIN osmq_data.traces AS t ON t.trace_id = s.trace_id
    WHERE (p.trace_id = any(%(trace_ids)s::bigint[]) OR s.trace_id = any(%(trace_ids)s::bigint[])) AND CASE
        WHEN greatest(p.started_at - t.started_at, t.started_at - p.started_at) > interval '2 days' THEN FALSE
        WHEN p.started_at IS NULL OR t.started_at IS NULL THEN st_dwithin(st_points(s.geom), p.point, 8e-6)
        ELSE EXISTS (
            SELECT FROM unnest(s.seconds) WITH ORDINALITY AS f (seconds, vertex)
            WHERE abs(f.seconds - p.seconds) <= 1 AND st_dwithin(st_pointn(s.geom, f.vertex::integer), p.point, 8e-6)
        )
    END
    GROUP BY p.trace_id, s.trace_id
    HAVING count(DISTINCT p.probe_index) >= 6
)

INSERT INTO osmq_data.trace_duplicates
SELECT trace_id, other_trace_id FROM pairs
UNION
SELECT other_trace_id AS trace_id, trace_id AS other_trace_id FROM pairs
ON CONFLICT DO NOTHING;
