SELECT count(*) AS way_count
FROM (
    SELECT FROM osmq_data.ways
    WHERE line && %(box)s::geometry AND highway IS NOT NULL
    LIMIT %(max_count)s  -- noqa: AM09
) AS highways;
