SELECT DISTINCT format('%s of %s (process %s)', nullif(a.application_name, ''), a.usename, a.pid) AS description
FROM pg_locks AS l
INNER JOIN pg_class AS c ON l.relation = c.oid
INNER JOIN pg_stat_activity AS a USING (pid)
WHERE
    a.datname = current_database()
    AND a.pid <> pg_backend_pid()
    AND c.relnamespace::regnamespace::text IN ('osmq', 'osmq_data', 'osmq_internal');
