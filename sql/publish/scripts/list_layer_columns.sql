-- A view's columns, with the expression that exports each. A type that a GeoPackage lacks becomes JSON text.
SELECT
    attname AS name,
    CASE WHEN t.type_name = any(%(native_types)s) THEN type_name WHEN attname = 'geom' THEN 'bytea' ELSE 'text' END AS type,
    format(
        CASE
            WHEN t.type_name = any(%(native_types)s) THEN '%%I'
            WHEN attname = 'geom' THEN 'st_asbinary(%%I)'
            ELSE 'to_jsonb(%%I)::text'
        END, attname
    ) AS expression
FROM pg_attribute, format_type(atttypid, NULL) AS t (type_name)
WHERE attrelid = ('osmq.' || %(view)s)::regclass
ORDER BY attnum;
