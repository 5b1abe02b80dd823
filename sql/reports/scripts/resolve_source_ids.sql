-- A source id is the file's own id, optionally prefixed with the deployment's name and a colon.
WITH prefixes AS (
    SELECT '' AS prefix
    UNION ALL
    SELECT deployment || ':' AS prefix FROM osmq_data.report_deployments
)

SELECT i.source_id, min(r.report_id) AS report_id, array_agg(DISTINCT r.deployment) AS deployments
FROM unnest(%(source_ids)s::text[]) AS i (source_id)
CROSS JOIN prefixes AS p
INNER JOIN osmq_data.reports AS r ON r.report_id = osmq.stable_id(p.prefix || i.source_id)
GROUP BY i.source_id;
