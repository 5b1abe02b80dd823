SELECT
    g.name, g.data_date, g.collected_at, coalesce(c.open_findings, 0) AS open_findings, g.host, g.database_name, g.error
FROM osmq.regions AS g
LEFT JOIN (
    SELECT r.region, count(*) AS open_findings
    FROM osmq.finding_regions AS r
    INNER JOIN osmq.findings AS f USING (finding_id)
    WHERE f.status = 'open'
    GROUP BY r.region
) AS c ON c.region = g.name
ORDER BY g.name;
