-- The staging tables of ended jobs may hold personal data. One that is still locked is dropped the next time.
DO $$
DECLARE
    name text;
    previous_timeout text := current_setting('lock_timeout');
BEGIN
    -- The server takes two seconds to notice a killed worker.
    SET LOCAL lock_timeout = '3s';
    FOR name IN
        SELECT relname FROM pg_class WHERE relnamespace = to_regnamespace('osmq_internal') AND relname ~ '^batches_' AND relkind = 'r'
    LOOP
        EXECUTE format('DROP TABLE osmq_internal.%I', name);
    END LOOP;
    PERFORM set_config('lock_timeout', previous_timeout, TRUE);
EXCEPTION WHEN lock_not_available OR insufficient_privilege THEN
    RETURN;
END
$$;
