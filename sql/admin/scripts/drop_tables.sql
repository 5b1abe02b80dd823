-- No CASCADE: an analyst's view on one of the tables stops this, and is named.
DO $$
DECLARE
    tables text := (SELECT string_agg(format('osmq_data.%I', tablename), ', ') FROM pg_tables WHERE schemaname = 'osmq_data');
BEGIN
    IF tables IS NOT NULL THEN
        EXECUTE 'DROP TABLE ' || tables;
    END IF;
END
$$;
