-- Removes all dependencies on the tables, for a migration. Public views and functions become stubs instead of being dropped,
-- so that whatever an analyst built on them survives.
SET LOCAL lock_timeout = '2s';

CREATE SCHEMA IF NOT EXISTS osmq;
CREATE SCHEMA IF NOT EXISTS osmq_data;
CREATE SCHEMA IF NOT EXISTS osmq_internal;

DO $$
DECLARE
    statement text;
    external_dependents text;
    own_names text[];
BEGIN
    -- An analyst may have added objects to the public schema; they are left alone.
    IF to_regclass('osmq_data.installation') IS NOT NULL THEN
        SELECT public_names INTO own_names FROM osmq_data.installation;
    END IF;

    FOR statement IN
        SELECT format(
            'CREATE OR REPLACE VIEW %s AS SELECT %s WHERE ''osmq stub''::text IS NULL', c.oid::regclass,
            string_agg(format('NULL::%s AS %I', format_type(a.atttypid, a.atttypmod), a.attname), ', ' ORDER BY a.attnum)
        )
        FROM pg_class AS c
        INNER JOIN pg_attribute AS a ON a.attrelid = c.oid
        WHERE c.relnamespace = 'osmq'::regnamespace AND c.relkind = 'v' AND c.oid::regclass::text = ANY(own_names)
        GROUP BY c.oid
        UNION ALL
        SELECT format(
            'CREATE OR REPLACE FUNCTION osmq.%I(%s) RETURNS %s LANGUAGE plpgsql AS %L',
            p.proname, pg_get_function_arguments(p.oid), pg_get_function_result(p.oid), 'BEGIN RAISE ''osmq stub''; END'
        )
        FROM pg_proc AS p
        WHERE p.pronamespace = 'osmq'::regnamespace AND p.prokind = 'f' AND 'osmq.' || p.proname = ANY(own_names)
    LOOP
        EXECUTE statement;
    END LOOP;

    SELECT string_agg(DISTINCT dependent.identity, ', ') INTO external_dependents
    FROM pg_depend AS d,
        pg_identify_object(d.refclassid, d.refobjid, 0) AS referenced,
        pg_identify_object(d.classid, d.objid, 0) AS dependent
    WHERE d.deptype = 'n' AND d.refobjid > 16383 AND referenced.schema = 'osmq_internal'
        AND dependent.schema IS DISTINCT FROM 'osmq_internal' AND dependent.identity NOT LIKE '% on osmq\_internal.%'
        AND dependent.identity <> 'reject_input_in_collection on osmq_data.revisions';
    IF external_dependents IS NOT NULL THEN
        RAISE 'the upgrade rebuilds the schema osmq_internal, on which this depends: %', external_dependents
            USING HINT = 'Build on the schema osmq instead, or drop it for the upgrade.';
    END IF;
END
$$;

DROP SCHEMA osmq_internal CASCADE;
CREATE SCHEMA osmq_internal;
