-- needs: slices
-- Trips, and their detour against the shortest route.

-- Returns a box around every route of at most length_m between the two points of `ends`: that of the ellipse whose foci
-- they are. NULL across 180°, where the shared network is cut.
CREATE FUNCTION osmq_internal.compute_search_box(ends geometry, length_m float8) RETURNS geometry
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (
    SELECT
        st_envelope(st_expand(
            c.center,
            (st_xmax(c.unit_box) - st_x(c.center)) * (sqrt(greatest(length_m ^ 2 - (st_ymax(m.line) - st_ymin(m.line)) ^ 2, 0)) / 2 + 200),
            (st_ymax(c.unit_box) - st_y(c.center)) * (sqrt(greatest(length_m ^ 2 - (st_xmax(m.line) - st_xmin(m.line)) ^ 2, 0)) / 2 + 200)
        ))
    FROM
        (SELECT st_centroid(ends) AS center, osmq.box_around(st_centroid(ends), 1) AS unit_box) AS c,  -- noqa: ST05
        osmq.in_metres(ends, st_ymin(ends)) AS m (line)
    WHERE st_xmax(ends) - st_xmin(ends) < 180
);

CREATE VIEW osmq_internal.unrouted_trips AS
SELECT t.trip_id, x.mode, t.start_way_id, t.end_way_id, t.length_m, t.ends, t.search_box
FROM osmq_data.trace_trips AS t
INNER JOIN osmq_data.trace_slices AS s ON s.slice_id = t.trip_id
INNER JOIN osmq_data.traces AS x USING (trace_id)
WHERE t.search_box IS NOT NULL AND NOT EXISTS (
    SELECT FROM osmq_data.trace_shortest_routes AS r
    WHERE r.trip_id = t.trip_id
);

CREATE VIEW osmq_internal.trip_detours AS
SELECT trip_id, r.length_m AS shortest_m, t.length_m / r.length_m AS detour_ratio, r.geom
FROM osmq_data.trace_trips AS t
INNER JOIN osmq_data.trace_shortest_routes AS r USING (trip_id);

CREATE OR REPLACE VIEW osmq.trace_trips AS
SELECT
    t.trip_id, s.trace_id, x.name AS trace, s.seq, x.mode, t.is_round_trip, t.length_m, d.shortest_m, d.detour_ratio, d.geom
FROM osmq_data.trace_trips AS t
INNER JOIN osmq_data.trace_slices AS s ON s.slice_id = t.trip_id
INNER JOIN osmq_data.traces AS x USING (trace_id)
LEFT JOIN osmq_internal.trip_detours AS d USING (trip_id);

CALL osmq_internal.comment_on_view(
    'osmq.trace_trips', 'Traces in trips of up to 10 slices, each beside the shortest permitted route between its ends. For the owner only.',
    'trip_id', 'The slice_id of its first slice.',
    'trace_id', 'As in osmq.traces.',
    'trace', 'The name of its file, without suffixes.',
    'seq', 'The index of its first slice in the trace.',
    'mode', 'bike, foot or car.',
    'is_round_trip', 'True if it, or its trace, ends within a quarter of its length from the start. It then has no shortest route.',
    'length_m', 'The length of its match.',
    'shortest_m', 'The length of the shortest route; length_m if no permitted route is shorter.',
    'detour_ratio', 'length_m / shortest_m.',
    'geom', 'The shortest route; NULL if no permitted route is shorter.'
);

CREATE OR REPLACE VIEW osmq.detour_totals AS
SELECT
    t.mode,
    CASE WHEN t.shortest_m < 2000 THEN '0-2 km' WHEN t.shortest_m < 5000 THEN '2-5 km' ELSE '5+ km' END AS distance_class,
    count(*) AS trips,
    sum(t.length_m::float8) / 1000 AS km,
    sum(t.shortest_m::float8) / 1000 AS shortest_km,
    percentile_cont(0.5) WITHIN GROUP (ORDER BY t.detour_ratio) AS median_detour_ratio,
    percentile_cont(0.9) WITHIN GROUP (ORDER BY t.detour_ratio) AS p90_detour_ratio
FROM osmq.trace_trips AS t
INNER JOIN osmq_internal.trace_recordings AS r USING (trace_id)
WHERE t.detour_ratio IS NOT NULL AND r.is_primary
GROUP BY 1, 2  -- noqa: AM06
HAVING count(DISTINCT r.recording_id) >= (SELECT osmq.setting('traces.min_public_traces'))
    OR (SELECT osmq_internal.can_read_private_data());

CALL osmq_internal.comment_on_view(
    'osmq.detour_totals',
    'How much longer trips are than their shortest permitted routes. Only the owner sees rows from fewer traces than traces.min_public_traces.',
    'mode', 'bike, foot or car.',
    'distance_class', 'By the length of the shortest route: 0-2 km, 2-5 km or 5+ km.',
    'trips', 'The number of trips, without round trips.',
    'km', 'Their length.',
    'shortest_km', 'The length of their shortest routes.',
    'median_detour_ratio', 'The median of length over shortest length.',
    'p90_detour_ratio', 'Its 90th percentile.'
);
CALL osmq_internal.grant_analyst_select('osmq.detour_totals');
