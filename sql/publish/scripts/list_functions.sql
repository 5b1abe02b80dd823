-- An optional parameter is bracketed. Its default is omitted, because PostgreSQL versions format defaults differently.
SELECT
    p.proname AS name, pg_get_function_result(p.oid) AS result, obj_description(p.oid, 'pg_proc') AS function_comment,
    array_to_string(array(
        SELECT
            format(
                CASE WHEN n > p.pronargs - p.pronargdefaults THEN '[%s %s]' ELSE '%s %s' END,
                p.proargnames[n], format_type(p.proargtypes[n - 1], NULL)
            )
        FROM generate_series(1, p.pronargs) AS positions (n)
    ), ', ') AS arguments
FROM osmq_data.installation AS i, pg_proc AS p
WHERE p.pronamespace = 'osmq'::regnamespace AND 'osmq.' || p.proname = any(i.public_names)
ORDER BY p.proname, p.pronargs;
