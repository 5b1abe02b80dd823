SELECT * FROM osmq.runs
ORDER BY run_id DESC
LIMIT 1;
