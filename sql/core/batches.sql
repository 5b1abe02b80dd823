-- The staging tables of a job's batches. The table JOB lists the completed batches, and JOB_NAME has the rows for the
-- target table NAME. In-process batches have a NULL job, and use temporary tables.

CREATE FUNCTION osmq_internal.get_staging_view_name(target text) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN 'pg_temp.' || quote_ident('new_' || split_part(target, '.', 2));

CREATE FUNCTION osmq_internal.get_staging_table_name(job text, target text) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN coalesce(
    'osmq_internal.' || quote_ident(job || '_' || split_part(target, '.', 2)), osmq_internal.get_staging_view_name(target)
);

-- A temporary table serves all jobs of a transaction, as each new table would hold locks until the commit.
CREATE FUNCTION osmq_internal.create_staging_tables(job text, targets text[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    target text;
BEGIN
    IF job IS NOT NULL THEN
        EXECUTE format('CREATE UNLOGGED TABLE osmq_internal.%I (batch integer PRIMARY KEY)', job);
    END IF;
    FOREACH target IN ARRAY targets LOOP
        EXECUTE format(
            'CREATE %s TABLE IF NOT EXISTS %s (LIKE %s, batch integer DEFAULT current_setting(''osmq.batch'')::integer) %s',
            CASE WHEN job IS NULL THEN 'TEMPORARY' ELSE 'UNLOGGED' END,
            osmq_internal.get_staging_table_name(job, target), target::regclass,
            CASE WHEN job IS NULL THEN 'ON COMMIT DROP' ELSE 'WITH (autovacuum_enabled = FALSE)' END
        );
    END LOOP;
END
$$;

-- Returns false if the batch is already complete. If another worker has claimed it, waits for that transaction's end.
CREATE FUNCTION osmq_internal.claim_batch(job text, batch integer) RETURNS boolean
LANGUAGE plpgsql SET lock_timeout = '1h' AS $$
DECLARE
    is_first boolean;
BEGIN
    EXECUTE format('INSERT INTO osmq_internal.%I VALUES ($1) ON CONFLICT DO NOTHING RETURNING TRUE', job)
    INTO is_first USING batch;
    RETURN is_first IS TRUE;
END
$$;

CREATE FUNCTION osmq_internal.create_staging_views(job text, targets text[], expected_count integer) RETURNS void
LANGUAGE plpgsql SET default_statistics_target = 10 AS $$
DECLARE
    target text;
    completed_count integer;
BEGIN
    IF job IS NOT NULL THEN
        EXECUTE format('SELECT count(*) FROM osmq_internal.%I', job) INTO completed_count;
        IF completed_count <> expected_count THEN
            RAISE 'only % of % batches were stored', completed_count, expected_count;
        END IF;
    END IF;
    FOREACH target IN ARRAY targets LOOP
        EXECUTE format('ANALYZE %s', osmq_internal.get_staging_table_name(job, target));
        IF job IS NOT NULL THEN
            EXECUTE format(
                'DROP TABLE IF EXISTS %2$s; CREATE VIEW %2$s AS TABLE %1$s',
                osmq_internal.get_staging_table_name(job, target), osmq_internal.get_staging_view_name(target)
            );
        END IF;
    END LOOP;
END
$$;

CREATE FUNCTION osmq_internal.list_column_names(target regclass) RETURNS text
LANGUAGE sql STABLE
RETURN (
    SELECT string_agg(quote_ident(attname), ', ' ORDER BY attnum) FROM pg_catalog.pg_attribute
    WHERE attrelid = target AND attnum > 0 AND attgenerated = '' AND NOT attisdropped
);

CREATE FUNCTION osmq_internal.merge_staged_rows(target text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format(
        'INSERT INTO %1$s (%2$s) SELECT %2$s FROM %3$s',
        target::regclass, osmq_internal.list_column_names(target::regclass), osmq_internal.get_staging_view_name(target)
    );
END
$$;

-- A job's unlogged tables are dropped later, when the write lock is released.
CREATE FUNCTION osmq_internal.clear_staging_views(targets text[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    statement text;
BEGIN
    FOR statement IN
        SELECT format(CASE relkind WHEN 'v' THEN 'DROP VIEW %s' ELSE 'TRUNCATE %s' END, oid::regclass)
        FROM unnest(targets) AS t (target)
        INNER JOIN pg_catalog.pg_class ON oid = osmq_internal.get_staging_view_name(t.target)::regclass
    LOOP
        EXECUTE statement;
    END LOOP;
END
$$;
