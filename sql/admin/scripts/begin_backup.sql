SET LOCAL transaction_isolation = 'repeatable read';

-- In the order of their creation, so that a table comes after those that it refers to.
SELECT
    c.relname AS name,
    array_agg(a.attname::text ORDER BY a.attnum) AS columns,
    (SELECT v.version_num FROM osmq_data.alembic_version AS v) AS migration
FROM pg_class AS c
INNER JOIN pg_attribute AS a ON c.oid = a.attrelid
WHERE
    c.relnamespace = 'osmq_data'::regnamespace AND c.relkind = 'r'
    AND c.relname NOT IN ('alembic_version', 'installation')
    AND a.attnum > 0 AND NOT a.attisdropped AND a.attgenerated = ''
GROUP BY c.oid, c.relname
ORDER BY c.oid;
