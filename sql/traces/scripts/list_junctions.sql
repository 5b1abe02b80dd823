SELECT
    node_id, streets, has_signals, mode, passes, stops, round(mean_wait_s::numeric, 1)::float8 AS mean_wait_s,
    round(total_wait_s)::integer AS total_wait_s, round(st_x(geom)::numeric, 5)::float8 AS lon,
    round(st_y(geom)::numeric, 5)::float8 AS lat
FROM osmq.junction_waits AS j
ORDER BY j.total_wait_s DESC, j.node_id ASC, j.mode ASC
LIMIT %(max_rows)s;
