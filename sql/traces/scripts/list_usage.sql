-- Without a period, the stored totals are read instead of every pass.
WITH usage AS (
    SELECT * FROM osmq_data.way_usage
    WHERE num_nonnulls(%(since)s, %(until)s, %(weekdays)s, %(hours)s) = 0 AND rides >= (
        SELECT min(top.rides) FROM (SELECT u.rides FROM osmq.way_usage AS u ORDER BY u.rides DESC LIMIT %(max_rows)s) AS top
    )
    UNION ALL
    SELECT *
    FROM osmq_internal.compute_way_usage(%(since)s, %(until)s, %(weekdays)s::integer[], %(hours)s::integer[], %(zone)s, NULL)
    WHERE num_nonnulls(%(since)s, %(until)s, %(weekdays)s, %(hours)s) > 0
)

SELECT
    u.way_id, u.edge_id, w.tags ->> 'name' AS name, u.mode, u.forward, u.rides,
    round(u.median_speed_kmh::numeric, 1)::float8 AS median_speed_kmh, round(u.length_m)::integer AS length_m,
    u.infrastructure, round((u.total_wait_s / nullif(u.junction_pass_count, 0))::numeric, 1)::float8 AS mean_wait_s,
    round(u.median_detour_ratio::numeric, 2)::float8 AS median_detour_ratio
FROM usage AS u
LEFT JOIN osmq_data.ways AS w USING (way_id)
ORDER BY u.rides DESC, u.way_id ASC, u.usage_id ASC
LIMIT %(max_rows)s;
