-- needs: tags/paper_features

-- Returns the paper's features. `keywords` holds the vocabulary indices of the words that occur at least 20 times.
CREATE FUNCTION osmq_internal.compute_tag_paper_examples(keys bigint[])
RETURNS TABLE (
    object_key bigint, geometry_type text, points integer, area_m2 real, points_bin integer, area_bin integer,
    mean_bin integer, variance_bin integer, keywords integer[], fold smallint
)
LANGUAGE sql STABLE
BEGIN ATOMIC
    WITH features AS MATERIALIZED (
        SELECT f.*
        FROM unnest(keys) AS k (object_key), LATERAL (
            SELECT * FROM osmq.tag_paper_features
            WHERE osm_type = osmq_internal.get_key_osm_type(k.object_key) AND osm_id = k.object_key >> 2
            OFFSET 0  -- noqa: AM09, PRS
        ) AS f
    ),

    vocabulary AS (
        SELECT w.word, row_number() OVER (ORDER BY w.word)::integer - 1 AS word_index
        FROM features AS f, unnest(f.words) AS w (word)
        GROUP BY w.word
        HAVING count(*) >= 20
    ),

    encoded AS (
        SELECT f.object_key, array_agg(k.word_index ORDER BY k.word_index) AS keywords
        FROM features AS f
        CROSS JOIN unnest(f.words) AS w (word)
        INNER JOIN vocabulary AS k USING (word)
        GROUP BY f.object_key
    )

    SELECT object_key, geometry_type, points, area_m2, points_bin, area_bin, mean_bin, variance_bin, keywords, fold
    FROM features LEFT JOIN encoded USING (object_key);
END;
