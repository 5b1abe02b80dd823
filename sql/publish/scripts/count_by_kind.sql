SELECT
    kind, stage,
    count(*) FILTER (WHERE status = 'open') AS open,
    count(*) FILTER (WHERE status = 'confirmed') AS confirmed,
    count(*) FILTER (WHERE status = 'dismissed') AS dismissed,
    count(*) FILTER (WHERE status = 'fixed') AS fixed,
    count(*) FILTER (WHERE status = 'needs_survey') AS needs_survey
FROM osmq_internal.finding_statuses
WHERE status <> 'withdrawn'
GROUP BY kind, stage
ORDER BY open DESC, kind ASC;
