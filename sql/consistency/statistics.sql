-- needs: objects
-- What is usual in the region. Each view fills the table of the same name, which diffs leave unchanged.

CREATE VIEW osmq_internal.consistency_value_counts AS
SELECT key, osmq_internal.normalize_value(value) AS normalized_value, value, object_count
FROM (
    SELECT t.key, t.value, count(*)::integer AS object_count
    FROM osmq_data.consistency_objects AS o, jsonb_each_text(o.tags) AS t
    WHERE NOT osmq_internal.is_free_text_key(t.key) AND octet_length(t.value) <= 255
    GROUP BY t.key, t.value
) AS counted;

CREATE VIEW osmq_internal.consistency_word_counts AS
SELECT osmq_internal.normalize_value(word) AS normalized_word, word, word_position, name_count
FROM (
    SELECT w.word, w.word_position, count(*)::integer AS name_count
    FROM osmq_data.consistency_value_counts AS v, osmq_internal.split_name(v.value COLLATE "default") AS w
    WHERE v.key = 'name'
    GROUP BY w.word, w.word_position
) AS counted;

CREATE VIEW osmq_internal.consistency_word_deletions AS
SELECT DISTINCT d.deletion, w.word, w.name_count
FROM (
    SELECT
        normalized_word, (array_agg(word ORDER BY name_count DESC, word ASC))[1] AS word,
        sum(name_count)::integer AS name_count
    FROM osmq_data.consistency_word_counts
    WHERE length(normalized_word) >= 4 AND normalized_word !~ '[0-9]'
    GROUP BY normalized_word
    HAVING sum(name_count) >= 3
) AS w, osmq_internal.list_deletions(w.normalized_word) AS d (deletion);

-- Returns what can speak for a category: the name and its words, the brand, and keys that belong to one category.
CREATE FUNCTION osmq_internal.list_category_tokens(tags jsonb, category text) RETURNS TABLE (token text,
    is_word boolean)
LANGUAGE sql IMMUTABLE PARALLEL SAFE ROWS 3
BEGIN ATOMIC
    SELECT lower(w.word) AS token, TRUE AS is_word FROM osmq_internal.split_name(tags ->> 'name') AS w
    WHERE length(w.word) >= 3 AND category NOT LIKE 'highway=%'
    UNION ALL
    SELECT k.key || '=' || CASE WHEN k.key ~ '^(name|brand)' THEN left(tags ->> k.key, 100) ELSE '*' END,
    FALSE AS is_word
    FROM unnest('{
        name, brand, brand:wikidata, service, tracktype, step_count, sac_scale, trail_visibility, parking, information,
        dispensing, fuel:diesel, vending, shelter_type, recycling_type, artwork_type, social_facility, bicycle_parking
    }'::text[]) AS k (key)
    WHERE tags ? k.key AND (k.key <> 'name' OR category NOT LIKE '%way=%');
END;

CREATE VIEW osmq_internal.consistency_token_categories AS
SELECT
    token, family, (array_agg(category ORDER BY use_count DESC, category ASC))[1] AS top_category,
    sum(use_count)::integer AS total_count, jsonb_object_agg(category, use_count) AS category_counts
FROM (
    SELECT t.token COLLATE "C" AS token, f.family, o.category, count(*) AS use_count
    FROM
        osmq_data.consistency_objects AS o,
        osmq_internal.get_category_family(o.category, o.dimension) AS f (family),
        osmq_internal.list_category_tokens(o.tags, o.category) AS t
    WHERE f.family IS NOT NULL
    GROUP BY t.token COLLATE "C", f.family, o.category
) AS counted
GROUP BY token, family
HAVING max(use_count) >= greatest(3, 0.6 * sum(use_count));
