-- needs: objects
-- Counts how the region uses name words and secondary tags. These counts are the evidence for a missing category.

-- Returns the words of a name in lower case, or its bigrams in Chinese, Japanese and Korean. An upper-case word in a
-- mixed-case name is an acronym, and stays distinct from the ordinary word.
CREATE FUNCTION osmq_internal.list_name_terms(name text) RETURNS SETOF text
LANGUAGE sql IMMUTABLE PARALLEL SAFE ROWS 3
BEGIN ATOMIC
    SELECT DISTINCT
        CASE
            WHEN ascii(word) >= 11904 THEN substr(word, start, 2)
            WHEN word = upper(word) AND name <> upper(name) THEN word
            ELSE lower(word)
        END AS term
    FROM (
        SELECT word, generate_series(1, CASE WHEN ascii(word) >= 11904 THEN length(word) - 1 ELSE 1 END) AS start
        FROM unnest(string_to_array(translate(left(name, 80), ',.()/"-', '       '), ' ')) AS word
        WHERE octet_length(word) > 2
    ) AS words;
END;

-- Returns the name's terms, the secondary keys, and key=value for short values that do not start with a digit.
CREATE FUNCTION osmq_internal.list_object_terms(tags jsonb) RETURNS TABLE (is_name boolean, term text)
LANGUAGE sql IMMUTABLE PARALLEL SAFE ROWS 5
BEGIN ATOMIC
    SELECT TRUE AS is_name, term FROM osmq_internal.list_name_terms(tags ->> 'name') AS term
    WHERE tags ? 'name'
    UNION ALL
    SELECT
        FALSE AS is_name,
        unnest(CASE WHEN length(value) <= 24 AND ascii(value) > 57 THEN ARRAY[key, key || '=' || value] ELSE ARRAY[key] END) AS term
    FROM jsonb_each_text(tags - osmq_internal.get_primary_keys())
    WHERE split_part(key, ':', 1) NOT IN ('addr', 'name', 'note', 'fixme', 'FIXME') AND octet_length(key) <= 255 AND NOT osmq_internal.is_metadata_key(key);
END;

-- For each term of at least 3 objects, the categories of at least 5% of them. The category '' counts objects without one.
CREATE VIEW osmq_internal.tag_term_statistics AS
WITH label_counts AS (
    SELECT t.term, t.is_name, o.dimension = 1 AS is_line, coalesce(r.categories, o.categories) AS categories, count(*) AS label_count
    FROM osmq_internal.tag_sources AS s
    INNER JOIN osmq_data.tag_objects AS o ON o.object_key = osmq.object_key(s.osm_type, s.osm_id)
    LEFT JOIN osmq_internal.tag_review_labels AS r USING (object_key)
    CROSS JOIN osmq_internal.list_object_terms(s.tags) AS t
    GROUP BY t.term, t.is_name, o.dimension = 1, coalesce(r.categories, o.categories)
),

category_counts AS (
    SELECT term, is_name, is_line, object_count, coalesce(category, '') AS category, sum(label_count) AS category_count
    FROM (SELECT *, sum(label_count) OVER (PARTITION BY term, is_name, is_line)::integer AS object_count FROM label_counts) AS totals
    LEFT JOIN LATERAL unnest(categories) AS category ON TRUE
    WHERE object_count >= 3
    GROUP BY term, is_name, is_line, object_count, category
)

SELECT
    term, is_name, is_line, object_count,
    coalesce(jsonb_object_agg(category, category_count) FILTER (WHERE category_count >= 0.05 * object_count), '{}') AS category_counts
FROM category_counts
GROUP BY term, is_name, is_line, object_count;
