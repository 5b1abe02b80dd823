-- The writers' lock is the only advisory one that osmq takes.
SELECT l.pid
FROM pg_locks AS l
INNER JOIN pg_database AS d ON d.oid = l.database
WHERE l.locktype = 'advisory' AND l.granted AND l.pid <> pg_backend_pid() AND d.datname = current_database();
