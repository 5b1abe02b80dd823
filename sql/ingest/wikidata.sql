-- Replaces the rows of the table target with the staged rows, for the items in pg_temp.loaded_items.
CREATE FUNCTION osmq_internal.replace_wikidata_items(target text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format(
        'DELETE FROM %1$s WHERE qid IN (SELECT qid FROM pg_temp.loaded_items);
        INSERT INTO %1$s (%2$s) SELECT %2$s FROM %3$s WHERE (qid, batch) IN (TABLE pg_temp.loaded_items);
        ANALYZE %1$s',
        target::regclass, osmq_internal.list_column_names(target::regclass), osmq_internal.get_staging_view_name(target)
    );
END
$$;

-- Replaces each redirected id in qids with its target, and keeps the order.
CREATE FUNCTION osmq_internal.resolve_redirects(qids bigint[]) RETURNS bigint[]
LANGUAGE sql STABLE STRICT PARALLEL SAFE
RETURN array(
    SELECT coalesce(r.target_qid, q.qid) AS qid
    FROM unnest(qids) WITH ORDINALITY AS q (qid, position)
    LEFT JOIN osmq_data.wikidata_redirects AS r ON r.qid = q.qid
    GROUP BY coalesce(r.target_qid, q.qid)
    ORDER BY min(q.position)
);
