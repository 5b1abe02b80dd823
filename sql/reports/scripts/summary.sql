WITH counts AS (
    SELECT
        deployment,
        to_char(sum(t.report_count), 'FM999,999,990') AS reports,
        to_char(sum(t.incident_count), 'FM999,999,990') AS incidents,
        to_char(sum(t.urgent_count), 'FM999,999,990') AS urgent,
        to_char(sum(t.verdict_count), 'FM999,999,990') AS verdicts,
        to_char(sum(t.credible_count), 'FM999,999,990') AS credible,
        to_char(sum(t.report_count) FILTER (WHERE t.model_version < d.model_version), 'FM999,999,990') AS outdated,
        sum(t.classified_count) > 0 AS is_trained,
        sum(t.verdict_count) > 0 AS has_verdicts,
        'duplicates: ' || nullif(sum(t.duplicate_count), 0) AS duplicates,
        'in an unknown language: ' || nullif(sum(t.unknown_language_count), 0) AS unknown_language,
        'without a place: ' || nullif(sum(t.unplaced_count), 0) AS unplaced
    FROM osmq_data.report_totals AS t
    INNER JOIN osmq_data.report_deployments AS d USING (deployment)
    GROUP BY deployment
),

lines AS (
    SELECT c.deployment, l.seq, l.line
    FROM counts AS c
    CROSS JOIN LATERAL (
        VALUES
        (1, format('%s: %s of %s reports are urgent; incidents: %s', c.deployment, c.urgent, c.reports, c.incidents)),
        (2, '  ' || CASE
            WHEN c.is_trained THEN format('%s are credible, going by %s verdicts', c.credible, c.verdicts)
            WHEN c.has_verdicts THEN 'to judge their credibility it needs two verdicts of each kind'
            ELSE 'the others are ordered by how informative they read, which is all it can do without verdicts'
        END),
        (3, '  ' || c.outdated || ' keep a score from before the latest verdicts; `osmq refresh reports --full` scores all'),
        (4, '  ' || nullif(concat_ws('; ', c.duplicates, c.unknown_language, c.unplaced), ''))
    ) AS l (seq, line)
    UNION ALL
    SELECT NULL AS deployment, 5 AS seq, '`osmq reports` lists them; `osmq reports --ask` shows which to judge first' AS line
)

SELECT line FROM lines
WHERE line IS NOT NULL
ORDER BY deployment, seq;
