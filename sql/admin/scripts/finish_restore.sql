-- Recreates the indexes, and advances each sequence past the restored rows.
DO $$
DECLARE
    statement text;
BEGIN
    EXECUTE (SELECT coalesce(string_agg(create_statement, ';'), '') FROM pg_temp.deferred_indexes);
    FOR statement IN
        SELECT format('SELECT setval(%L, max(%I)) FROM osmq_data.%I', sequence_name, column_name, table_name)
        FROM information_schema.columns,
            pg_get_serial_sequence(format('%I.%I', table_schema, table_name), column_name) AS sequence_name
        WHERE table_schema = 'osmq_data' AND sequence_name IS NOT NULL
        UNION ALL
        SELECT format('ANALYZE osmq_data.%I', tablename) FROM pg_tables WHERE schemaname = 'osmq_data'
    LOOP
        EXECUTE statement;
    END LOOP;
END
$$;
