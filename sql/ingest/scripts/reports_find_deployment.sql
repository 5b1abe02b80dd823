-- Returns the deployment that the staged file belongs to, if any: the one with the same Ushahidi site, or with the
-- same reports under the same ids. File names change between exports and repeat between deployments.
WITH overlaps_by_deployment AS (
    SELECT
        r.deployment,
        count(*) AS shared_id_count,
        count(*) FILTER (
            WHERE osmq_internal.is_same_report(
                r, n.unmasked, n.reported_s, st_point(n.longitude, n.latitude, 4326), %(is_ushahidi)s
            )
        ) AS same_report_count
    FROM pg_temp.new_report_rows AS n
    CROSS JOIN LATERAL (VALUES (n.file_id), (concat_ws('~', nullif(n.file_id, ''), n.digest))) AS i (source_id)
    CROSS JOIN osmq_data.report_deployments AS d
    INNER JOIN osmq_data.reports AS r ON r.report_id = osmq.stable_id(d.deployment || ':' || i.source_id)
    GROUP BY r.deployment
),

-- Only sizes up to 20 matter.
sizes AS (
    SELECT d.deployment, count(*) AS report_count
    FROM osmq_data.report_deployments AS d
    CROSS JOIN LATERAL (
        SELECT 1 FROM osmq_data.reports AS r
        WHERE r.deployment = d.deployment
        LIMIT 20  -- noqa: AM09
    ) AS sample
    GROUP BY d.deployment
)

SELECT d.deployment
FROM osmq_data.report_deployments AS d
INNER JOIN sizes AS s USING (deployment)
LEFT JOIN overlaps_by_deployment AS o USING (deployment)
WHERE coalesce(
    d.site = %(site)s, 2 * o.same_report_count >= greatest(o.shared_id_count, least(s.report_count, %(row_count)s))
)
ORDER BY o.same_report_count DESC NULLS LAST, d.deployment ASC
LIMIT 1;
