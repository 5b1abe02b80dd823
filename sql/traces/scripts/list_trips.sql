SELECT
    trace, seq, mode, is_round_trip, round(length_m)::integer AS length_m, round(shortest_m)::integer AS shortest_m,
    round(detour_ratio::numeric, 2)::float8 AS detour_ratio
FROM osmq.trace_trips AS t
ORDER BY t.detour_ratio DESC NULLS LAST, t.trip_id ASC
LIMIT %(max_rows)s;
