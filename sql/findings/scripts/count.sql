SELECT kind, status, count(*) AS findings FROM osmq_internal.finding_statuses
GROUP BY kind, status
ORDER BY kind, status;
