-- Prepares the tables for a first load. Returns false, and keeps the indexes, if a reader holds a lock on them.
CREATE FUNCTION osmq_internal.truncate_and_drop_indexes(table_names text[]) RETURNS boolean
LANGUAGE plpgsql SET lock_timeout = '1s' AS $$
DECLARE
    statement text;
BEGIN
    CREATE TEMPORARY TABLE dropped_indexes ON COMMIT DROP AS
    SELECT indexname, indexdef FROM pg_indexes
    WHERE schemaname = 'osmq_data' AND tablename = ANY(table_names) AND indexname NOT LIKE '%pkey';
    -- Outside an exception block, as COPY FREEZE must follow TRUNCATE in the same subtransaction.
    IF NOT osmq_internal.try_lock_tables(table_names) THEN
        DELETE FROM pg_temp.dropped_indexes;
        FOR statement IN SELECT format('DELETE FROM osmq_data.%I', unnest(table_names)) LOOP
            EXECUTE statement;
        END LOOP;
        RETURN FALSE;
    END IF;
    FOR statement IN
        SELECT format('DROP INDEX osmq_data.%I', indexname) FROM pg_temp.dropped_indexes
        UNION ALL
        SELECT format('TRUNCATE osmq_data.%I', unnest(table_names))
    LOOP
        EXECUTE statement;
    END LOOP;
    RETURN TRUE;
END
$$;

CREATE FUNCTION osmq_internal.try_lock_tables(table_names text[]) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE (SELECT 'LOCK ' || string_agg(format('osmq_data.%I', name), ', ') FROM unnest(table_names) AS name);
    RETURN TRUE;
EXCEPTION WHEN lock_not_available THEN
    RETURN FALSE;
END
$$;

CREATE FUNCTION osmq_internal.recreate_indexes(table_names text[]) RETURNS void
LANGUAGE plpgsql SET default_statistics_target = 30 AS $$
DECLARE
    statement text;
BEGIN
    FOR statement IN SELECT indexdef FROM pg_temp.dropped_indexes LOOP
        EXECUTE statement;
    END LOOP;
    DROP TABLE pg_temp.dropped_indexes;
    FOR statement IN SELECT format('ANALYZE osmq_data.%I', unnest(table_names)) LOOP
        EXECUTE statement;
    END LOOP;
END
$$;

-- Makes osmq_data.NAME equal to the temporary table new_NAME, without rewriting unchanged rows.
CREATE PROCEDURE osmq_internal.merge_reloaded_rows(table_name text, key_names text[])
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    join_condition text := (SELECT string_agg(format('n.%1$I = o.%1$I', name), ' AND ') FROM unnest(key_names) AS name);
    columns text := osmq_internal.list_column_names(format('osmq_data.%I', table_name)::regclass);
BEGIN
    EXECUTE format(
        'ANALYZE pg_temp.%2$I;
        DELETE FROM osmq_data.%1$I AS o
        WHERE NOT EXISTS (SELECT FROM pg_temp.%2$I AS n WHERE %3$s AND ROW(n.*) IS NOT DISTINCT FROM ROW(o.*));
        INSERT INTO osmq_data.%1$I (%4$s) SELECT %4$s FROM pg_temp.%2$I AS n
        WHERE NOT EXISTS (SELECT FROM osmq_data.%1$I AS o WHERE %3$s);
        ANALYZE osmq_data.%1$I',
        table_name, 'new_' || table_name, join_condition, columns
    );
END
$$;
