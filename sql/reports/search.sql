-- English words match in any form ("tents" finds "tent"). Other scripts and stop words match as substrings.
CREATE FUNCTION osmq_internal.has_english_stem(term text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN term ~ '^[A-Za-z0-9 ''-]+$' AND length(to_tsvector('english', term)) > 0;

CREATE FUNCTION osmq_internal.build_stemmed_queries(terms text[]) RETURNS tsquery[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN array(
    SELECT phraseto_tsquery('english', t.term) FROM unnest(terms) AS t (term)
    WHERE osmq_internal.has_english_stem(t.term)
);

CREATE FUNCTION osmq_internal.list_literal_terms(terms text[]) RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN array(
    SELECT lower(t.term) FROM unnest(terms) AS t (term)
    WHERE NOT osmq_internal.has_english_stem(t.term)
);

-- This is a function because a subquery would prevent a parallel plan.
CREATE FUNCTION osmq_internal.count_matching_queries(lexemes tsvector, queries tsquery[]) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
DECLARE
    query tsquery;
    match_count bigint := 0;
BEGIN
    FOREACH query IN ARRAY queries LOOP
        match_count := match_count + (lexemes @@ query)::integer;
    END LOOP;
    RETURN match_count;
END
$$;

-- Reports are stemmed when they are loaded, and each search reads them all. An inverted index would double the load time.
CREATE OR REPLACE FUNCTION osmq.search_reports(
    terms text[] DEFAULT '{}', area geometry DEFAULT NULL, since timestamptz DEFAULT NULL,
    until timestamptz DEFAULT NULL
) RETURNS TABLE (report_id bigint, relevance real)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH stemmed AS NOT MATERIALIZED (
        SELECT report_id, osmq_internal.count_matching_queries(lexemes, osmq_internal.build_stemmed_queries(terms)) AS match_count
        FROM osmq_data.report_lexemes
        WHERE cardinality(osmq_internal.build_stemmed_queries(terms)) > 0 AND lexemes @@ any(osmq_internal.build_stemmed_queries(terms))
    ),

    literal AS (
        SELECT w.report_id, count(*) AS match_count
        FROM osmq_data.report_lower_texts AS w
        INNER JOIN unnest(osmq_internal.list_literal_terms(terms)) AS t (fragment) ON strpos(w.words, t.fragment) > 0
        WHERE cardinality(osmq_internal.list_literal_terms(terms)) > 0
        GROUP BY w.report_id
    ),

    -- Given constants, the planner keeps one branch, and of the joins below only those that it needs.
    matches AS (
        SELECT report_id, match_count FROM stemmed
        WHERE cardinality(osmq_internal.list_literal_terms(terms)) = 0
        UNION ALL
        SELECT report_id, coalesce(s.match_count, 0) + coalesce(l.match_count, 0) AS match_count
        FROM stemmed AS s
        FULL JOIN literal AS l USING (report_id)
        WHERE cardinality(osmq_internal.list_literal_terms(terms)) > 0
        UNION ALL
        SELECT report_id, 1::bigint AS match_count FROM osmq_data.reports
        WHERE coalesce(cardinality(terms), 0) = 0
    )

    SELECT m.report_id, (m.match_count::real / greatest(cardinality(terms), 1))::real AS relevance
    FROM matches AS m
    LEFT JOIN osmq_data.reports AS r USING (report_id)
    LEFT JOIN osmq_data.report_features AS f USING (report_id)
    WHERE
        (area IS NULL OR st_intersects(f.geom, area))
        AND (since IS NULL OR r.reported_at >= since)
        AND (until IS NULL OR r.reported_at < until);
END;

COMMENT ON FUNCTION osmq.search_reports IS
'The reports in an area and period that have any of the terms, with the fraction of the terms that each has. Owner only.';
