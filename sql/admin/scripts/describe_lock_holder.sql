SELECT format('%%s (process %%s) since %%s', a.application_name, a.pid, date_trunc('second', a.backend_start)) AS description
FROM pg_locks AS l
INNER JOIN pg_stat_activity AS a USING (pid)
WHERE l.locktype = 'advisory' AND l.granted AND l.objid = %(lock_id)s AND a.datname = current_database();
