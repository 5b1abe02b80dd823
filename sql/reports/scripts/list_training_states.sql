-- One row per deployment. A changed report alters the training data if it has a verdict, or had one.
WITH changes AS (
    SELECT
        r.deployment,
        count(DISTINCT c.report_id) FILTER (WHERE s.report_id IS NULL) AS new_count,
        bool_or(c.kind = 'label' OR r.file_verdict IS NOT NULL OR s.verdict IS NOT NULL) AS has_new_labels
    FROM osmq_data.report_changes AS c
    INNER JOIN osmq_data.reports AS r USING (report_id)
    LEFT JOIN osmq_data.report_scores AS s USING (report_id)
    WHERE c.is_claimed
    GROUP BY r.deployment
)

SELECT
    d.deployment,
    coalesce(c.has_new_labels, FALSE) AS has_new_labels,
    coalesce(c.new_count, 0) + (
        SELECT coalesce(sum(t.report_count), 0)::bigint FROM osmq_data.report_totals AS t
        WHERE t.deployment = d.deployment
    ) AS report_count
FROM osmq_data.report_deployments AS d
LEFT JOIN changes AS c USING (deployment)
ORDER BY d.deployment;
