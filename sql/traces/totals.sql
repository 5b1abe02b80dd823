-- needs: usage
-- The usage, summed for planners.

CREATE OR REPLACE VIEW osmq.trace_totals AS
SELECT
    t.mode, v.cause, count(*) AS slices, sum(m.tl::float8) / 1000 AS km,
    sum(m.tl::float8) / sum(sum(m.tl::float8)) OVER (PARTITION BY t.mode) AS share
FROM osmq_data.trace_predictions AS v
INNER JOIN osmq_data.trace_matches AS m USING (slice_id)
INNER JOIN osmq_data.trace_slices USING (slice_id)
INNER JOIN osmq_data.traces AS t USING (trace_id)
INNER JOIN osmq_internal.trace_recordings AS r USING (trace_id)
GROUP BY t.mode, v.cause
HAVING count(DISTINCT r.recording_id) >= (SELECT osmq.setting('traces.min_public_traces'))
    OR (SELECT osmq_internal.can_read_private_data());

CALL osmq_internal.comment_on_view(
    'osmq.trace_totals', 'Kilometres by the cause of their slice. Only the owner sees rows from fewer traces than traces.min_public_traces.',
    'mode', 'bike, foot or car.',
    'cause', 'As in osmq.trace_slices.',
    'slices', 'The number of slices.',
    'km', 'Their length.',
    'share', 'Their share of the mode''s kilometres in this view.'
);
CALL osmq_internal.grant_analyst_select('osmq.trace_totals');

CREATE OR REPLACE VIEW osmq.trace_distances AS
WITH slices AS (
    SELECT
        t.mode,
        sum(m.tl::float8) AS total_m,
        sum(v.sound_m::float8) AS sound_m,
        sum(v.unsound_m::float8) AS unsound_m,
        sum(m.off_network_m::float8) AS off_network_m,
        coalesce(sum(m.off_network_m::float8) FILTER (WHERE 'outside_map' IN (v.cause, v.second_cause)), 0) AS outside_m
    FROM osmq_data.trace_predictions AS v
    INNER JOIN osmq_data.trace_matches AS m USING (slice_id)
    INNER JOIN osmq_data.trace_slices USING (slice_id)
    INNER JOIN osmq_data.traces AS t USING (trace_id)
    GROUP BY t.mode
),

usage AS (
    SELECT mode, sum(distance_m) AS counted_m, sum(distance_m) FILTER (WHERE is_private) AS private_m
    FROM osmq_data.way_usage
    GROUP BY mode
)

SELECT s.mode, d.status, greatest(d.distance_m, 0) / 1000 AS km, greatest(d.distance_m, 0) / s.total_m AS share
FROM slices AS s
LEFT JOIN usage AS u USING (mode)
CROSS JOIN LATERAL (
    VALUES
    ('counted', coalesce(u.counted_m, 0) - coalesce(u.private_m, 0)),
    ('counted_privately', coalesce(u.private_m, 0)),
    ('near_end', s.sound_m - coalesce(u.counted_m, 0)),
    ('anomalous', s.unsound_m),
    ('partial_edge', s.total_m - s.sound_m - s.unsound_m - s.off_network_m),
    ('off_network', s.off_network_m - s.outside_m),
    ('outside_map', s.outside_m)
) AS d (status, distance_m);

CALL osmq_internal.comment_on_view(
    'osmq.trace_distances', 'Every kilometre of the traces, by whether osmq.way_usage counts it. For the owner only.',
    'mode', 'bike, foot or car.',
    'status', 'counted; counted_privately, in rows that only the owner sees; near_end, hidden for privacy; anomalous, on a way at an anomaly; partial_edge, on less than half of an edge; off_network; outside_map.',
    'km', 'The distance along the fixes.',
    'share', 'Its share of the mode''s kilometres.'
);

CREATE OR REPLACE VIEW osmq.infrastructure_usage AS
SELECT
    mode, infrastructure,
    sum(rides * length_m::float8) / 1000 AS ride_km,
    sum(rides * length_m::float8) / nullif(sum(sum(rides * length_m::float8)) OVER (PARTITION BY mode), 0) AS share,
    sum(length_m::float8) / 1000 AS directed_km,
    sum(rides * length_m::float8) / nullif(sum(length_m::float8), 0) AS mean_rides,
    sum(rides * length_m::float8) FILTER (WHERE median_speed_kmh > 0)
    / nullif(sum(rides * length_m::float8 / nullif(median_speed_kmh, 0)), 0) AS speed_kmh
FROM osmq.way_usage
GROUP BY mode, infrastructure;

CALL osmq_internal.comment_on_view(
    'osmq.infrastructure_usage', 'The rows of osmq.way_usage that the reader may see, summed by kind of cycle infrastructure.',
    'mode', 'bike, foot or car.',
    'infrastructure', 'As in osmq.cycle_infrastructure.',
    'ride_km', 'Rides times length, over all edges.',
    'share', 'Its share of the mode''s ride_km.',
    'directed_km', 'The length of the edges that are used, once per direction.',
    'mean_rides', 'ride_km / directed_km.',
    'speed_kmh', 'The mean speed, if each edge is ridden at its median speed.'
);
CALL osmq_internal.grant_analyst_select('osmq.infrastructure_usage');

CREATE OR REPLACE VIEW osmq.junction_waits AS
WITH junctions AS (
    SELECT
        CASE WHEN u.forward THEN u.target ELSE u.source END AS node_id,
        u.mode,
        sum(u.junction_pass_count)::integer AS passes,
        sum(u.stop_count)::integer AS stops,
        sum(u.total_wait_s::float8) AS total_wait_s,
        (array_agg(CASE WHEN u.forward THEN st_endpoint(u.geom) ELSE st_startpoint(u.geom) END))[1] AS geom
    FROM osmq_data.way_usage AS u
    WHERE u.junction_pass_count > 0 AND (NOT u.is_wait_private OR (SELECT osmq_internal.can_read_private_data()))
    GROUP BY 1, 2  -- noqa: AM06
)

SELECT
    osmq.stable_id(concat_ws(' ', j.node_id, j.mode)) AS junction_id, j.node_id, j.mode, j.passes, j.stops,
    j.total_wait_s / j.passes AS mean_wait_s, j.total_wait_s,
    (
        SELECT string_agg(DISTINCT w.tags ->> 'name', ' / ' ORDER BY w.tags ->> 'name') FROM osmq_data.ways AS w
        WHERE w.line && j.geom AND j.node_id = any(w.node_ids) AND w.highway IS NOT NULL
    ) AS streets,
    exists(
        SELECT FROM osmq_data.points AS p
        WHERE p.geom && osmq.box_around(j.geom, 30) AND 'traffic_signals' IN (p.tags ->> 'highway', p.tags ->> 'crossing')
    ) AS has_signals,
    j.geom::GEOMETRY (POINT, 4326) AS geom
FROM junctions AS j;

CALL osmq_internal.comment_on_view(
    'osmq.junction_waits',
    'The time that traces wait at each junction. Only the owner sees the approaches with fewer timed traces than traces.min_public_traces.',
    'junction_id', 'A hash of the node and mode.',
    'node_id', 'The OSM node.',
    'mode', 'bike, foot or car.',
    'passes', 'How often a trace with times went through it.',
    'stops', 'The passes with a wait of at least 5 s.',
    'mean_wait_s', 'total_wait_s / passes.',
    'total_wait_s', 'The seconds lost in stops up to 60 m before it, over all passes.',
    'streets', 'The names of the ways that meet there.',
    'has_signals', 'True if traffic signals are mapped within about 30 m.',
    'geom', 'The node.'
);
CALL osmq_internal.grant_analyst_select('osmq.junction_waits');
