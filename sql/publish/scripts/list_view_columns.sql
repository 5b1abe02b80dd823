SELECT
    v.relname AS view, obj_description(v.oid, 'pg_class') AS view_comment, a.attname AS name,
    format_type(a.atttypid, a.atttypmod) AS type, col_description(v.oid, a.attnum) AS column_comment,
    'osmq.' || v.relname IN (SELECT o.name FROM osmq_internal.analyst_views AS o) AS is_shared
FROM osmq_data.installation AS i, pg_class AS v
INNER JOIN pg_attribute AS a ON a.attrelid = v.oid
WHERE v.relnamespace = 'osmq'::regnamespace AND 'osmq.' || v.relname = any(i.public_names)
ORDER BY v.relname, a.attnum;
