-- The last 14 days on which osmq ran.
SELECT
    started_at::date AS day, (array_agg(open_findings ORDER BY run_id DESC))[1] AS open, sum(new_findings) AS new,
    sum(fixed_findings) AS fixed
FROM osmq.runs
GROUP BY day
ORDER BY day DESC
LIMIT 14;
