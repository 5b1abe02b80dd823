-- The columns of a view in the schema osmq or osmq_analysis, with their types.
SELECT a.attname AS name, t.typname AS type, t.typcategory = 'A' AS is_array
FROM pg_attribute AS a
INNER JOIN pg_class AS c ON c.oid = a.attrelid
INNER JOIN pg_namespace AS n ON n.oid = c.relnamespace
INNER JOIN pg_type AS t ON t.oid = a.atttypid
WHERE n.nspname = %(schema)s AND n.nspname IN ('osmq', 'osmq_analysis') AND c.relname = %(view)s
    AND a.attnum > 0 AND NOT a.attisdropped
ORDER BY a.attnum;
