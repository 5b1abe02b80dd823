-- A remaining stub is no longer part of osmq, and is dropped. A dependent object makes that an error.
DO $$
DECLARE
    statement text;
BEGIN
    FOR statement IN
        SELECT 'DROP VIEW ' || oid::regclass FROM pg_class
        WHERE relnamespace = 'osmq'::regnamespace AND relkind = 'v' AND pg_get_viewdef(oid) ~ 'osmq stub'
        UNION ALL
        SELECT 'DROP FUNCTION ' || oid::regprocedure FROM pg_proc
        WHERE pronamespace = 'osmq'::regnamespace AND prosrc ~ 'osmq stub'
    LOOP
        EXECUTE statement;
    END LOOP;
END
$$;
