WITH distances AS (
    SELECT
        sum(km) AS total_km,
        sum(km) FILTER (WHERE status LIKE 'counted%') AS counted_km,
        sum(km) FILTER (WHERE status = 'counted_privately') AS private_km,
        sum(km) FILTER (WHERE status = 'near_end') AS near_end_km,
        sum(km) FILTER (WHERE status = 'anomalous') AS anomalous_km,
        sum(km) FILTER (WHERE status = 'partial_edge') AS partial_km,
        sum(km) FILTER (WHERE status = 'off_network') AS off_network_km,
        sum(km) FILTER (WHERE status = 'outside_map') AS outside_km
    FROM osmq.trace_distances
),

causes AS (
    SELECT cause, count(*) AS slices FROM osmq_data.trace_predictions
    GROUP BY cause
),

lines AS (
    SELECT
        1 AS line_index,
        to_char(coalesce(d.total_km, 0), 'FM999,999,990.0') || ' km of traces' || coalesce(': ' || (
            SELECT string_agg(to_char(p.km, 'FM999,999,990.0') || ' ' || p.caption, ', ' ORDER BY p.part_index)
            FROM (
                VALUES
                (1, d.counted_km, 'counted'), (2, d.outside_km, 'outside the map'), (3, d.off_network_km, 'on no mapped way'),
                (4, d.anomalous_km, 'anomalous'), (5, d.partial_km, 'on under half of an edge'),
                (6, d.near_end_km, 'hidden for privacy near their ends')
            ) AS p (part_index, km, caption)
            WHERE p.km >= CASE WHEN p.part_index = 1 THEN 0 ELSE 0.05 END
        ), '') AS line
    FROM distances AS d
    UNION ALL
    SELECT
        2 AS line_index,
        format(
            'the map does not explain %s of %s slices%s',
            to_char(coalesce(sum(slices) FILTER (WHERE cause <> 'ok'), 0), 'FM999,999,990'),
            to_char(sum(slices), 'FM999,999,990'),
            ' (' || string_agg(cause || ' ' || slices, ', ' ORDER BY slices DESC, cause ASC)
            FILTER (WHERE cause <> 'ok') || ')'
        ) AS line
    FROM causes
    HAVING count(*) > 0
    UNION ALL
    SELECT
        3 AS line_index,
        (
            SELECT to_char(count(DISTINCT edge_id), 'FM999,999,990') || ' edge' || repeat('s', (count(DISTINCT edge_id) <> 1)::int)
            FROM osmq_data.way_usage
        ) || ' in osmq.way_usage' || CASE
            WHEN private_km >= 0.05
                THEN format(
                    '; only the owner sees the %s km on edges with fewer than %s traces',
                    to_char(private_km, 'FM999,999,990.0'), osmq.setting('traces.min_public_traces')
                )
            ELSE ''
        END AS line
    FROM distances
    WHERE total_km > 0
)

SELECT line FROM lines
ORDER BY line_index;
