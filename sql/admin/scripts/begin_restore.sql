-- Building an index after its table is filled is several times faster. Indexes of constraints are kept.
CREATE TEMPORARY TABLE deferred_indexes ON COMMIT DROP AS
SELECT format('DROP INDEX %s', i.indexrelid::regclass) AS drop_statement, pg_get_indexdef(i.indexrelid) AS create_statement
FROM pg_index AS i
INNER JOIN pg_class AS t ON i.indrelid = t.oid
WHERE t.relnamespace = 'osmq_data'::regnamespace AND NOT EXISTS (
    SELECT FROM pg_constraint AS c
    WHERE c.conindid = i.indexrelid
);

DO $$
BEGIN
    EXECUTE (SELECT coalesce(string_agg(drop_statement, ';'), '') FROM pg_temp.deferred_indexes);
END
$$;
