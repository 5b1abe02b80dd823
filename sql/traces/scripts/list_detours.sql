SELECT
    mode, distance_class, trips, round(km::numeric, 1)::float8 AS km, round(shortest_km::numeric, 1)::float8 AS shortest_km,
    round(median_detour_ratio::numeric, 2)::float8 AS median_detour_ratio,
    round(p90_detour_ratio::numeric, 2)::float8 AS p90_detour_ratio
FROM osmq.detour_totals
ORDER BY mode, distance_class
LIMIT %(max_rows)s;
