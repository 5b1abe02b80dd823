SELECT datname AS name, pg_size_pretty(pg_database_size(oid)) AS size
FROM pg_database
WHERE NOT datistemplate AND datname <> 'postgres' AND has_database_privilege(oid, 'CONNECT')
ORDER BY datname;
