SELECT
    name || ': ' || coalesce(
        'failed, and keeps its earlier findings: ' || error,
        to_char(row_count, 'FM999,999,990') || CASE row_count WHEN 1 THEN ' row' ELSE ' rows' END
        || coalesce(', of which ' || nullif(skipped_count, 0) || ' not on the map', '')
    ) AS line
FROM osmq.checks
ORDER BY name;
