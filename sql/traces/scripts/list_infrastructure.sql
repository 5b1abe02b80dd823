SELECT
    mode, infrastructure, round(ride_km::numeric, 1)::float8 AS ride_km, round(share::numeric, 3)::float8 AS share,
    round(directed_km::numeric, 1)::float8 AS directed_km, round(mean_rides::numeric, 1)::float8 AS mean_rides,
    round(speed_kmh::numeric, 1)::float8 AS speed_kmh
FROM osmq.infrastructure_usage AS u
ORDER BY u.mode ASC, u.ride_km DESC, u.infrastructure ASC
LIMIT %(max_rows)s;
