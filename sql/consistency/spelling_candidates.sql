-- needs: candidates
-- Values and words of names that the region usually spells differently.

-- The same value, except for letter case, diacritics, spaces and punctuation.
CREATE FUNCTION osmq_internal.find_variant_candidates(keys bigint[]) RETURNS SETOF osmq_internal.consistency_candidate
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH tags AS (
        SELECT t.key, t.value, array_agg(o.object_key) AS object_keys
        FROM osmq_internal.read_consistency_objects(keys) AS o, jsonb_each_text(o.tags) AS t
        WHERE NOT osmq_internal.is_free_text_key(t.key) AND t.key <> 'addr:street' AND length(t.value) > 1
        GROUP BY t.key, t.value
    )

    SELECT
        unnest(t.object_keys) AS object_key, 'variant' AS source, t.key, t.value, v.other_values[1] AS new_value,
        v.support_count, v.own_count - 1 AS own_count, v.total_count - 1 AS total_count, '{}'::jsonb AS facts
    FROM tags AS t
    CROSS JOIN LATERAL (
        SELECT
            array_agg(c.value ORDER BY c.object_count DESC, c.value ASC) FILTER (WHERE c.value <> t.value)
                AS other_values,
            max(c.object_count) FILTER (WHERE c.value <> t.value) AS support_count,
            coalesce(max(c.object_count) FILTER (WHERE c.value = t.value), 1) AS own_count,
            sum(c.object_count)::integer AS total_count
        FROM osmq_data.consistency_value_counts AS c
        WHERE c.normalized_value = osmq_internal.normalize_value(t.value) AND c.key = t.key AND c.normalized_value <> ''
    ) AS v
    WHERE v.support_count >= greatest(2 * v.own_count, 2);
END;

-- Returns a more usual word for each word of the names in keys: another form of it, one within a typo, or its
-- unabbreviated form.
CREATE FUNCTION osmq_internal.find_word_candidates(keys bigint[]) RETURNS SETOF osmq_internal.consistency_candidate
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH uses AS MATERIALIZED (
        SELECT o.object_key, o.name, o.street_id, w.word, w.word_position
        FROM osmq_internal.read_consistency_objects(keys) AS o, osmq_internal.split_name(o.name) AS w
        WHERE o.name IS NOT NULL AND NOT o.tags ?| '{brand,brand:wikidata}' AND w.word !~ '[0-9]'
    ),

    words AS MATERIALIZED (
        SELECT u.word, u.word_position, u.normalized_word, u.is_on_street, c.*
        FROM (
            SELECT
                word, word_position, osmq_internal.normalize_value(word) AS normalized_word,
                bool_or(street_id IS NOT NULL) AS is_on_street
            FROM uses
            GROUP BY word, word_position
        ) AS u
        CROSS JOIN LATERAL (
            SELECT
                greatest(sum(name_count), 1)::integer AS all_forms_count,
                coalesce(sum(name_count) FILTER (WHERE word = u.word AND word_position = u.word_position), 1)::integer
                    AS own_count,
                max(name_count) FILTER (WHERE word_position = u.word_position) AS top_count,
                (array_agg(word ORDER BY name_count DESC, word ASC) FILTER (WHERE word_position = u.word_position))[1]
                    AS top_form
            FROM osmq_data.consistency_word_counts
            WHERE normalized_word = u.normalized_word
        ) AS c
        WHERE u.normalized_word <> ''
    ),

    frequent_words AS MATERIALIZED (
        SELECT * FROM osmq_data.consistency_word_counts
        WHERE name_count >= 10 AND word_position <> 1 AND length(normalized_word) >= 4
        ORDER BY name_count DESC, word ASC
        LIMIT 40
    ),

    replacements AS (
        SELECT word, word_position, 'word_form' AS source, top_form AS new_word, top_count AS support_count, own_count
        FROM words
        WHERE
            -- Dots and apostrophes vary legitimately, as do capitals within a name.
            translate(top_form, '.''’', '') <> translate(word, '.''’', '') AND length(normalized_word) > 1
            AND top_count >= greatest(5, 8 * own_count)
        UNION ALL
        SELECT DISTINCT w.word, w.word_position, 'word_typo' AS source, d.word AS new_word, d.name_count,
        w.all_forms_count
        FROM words AS w
        CROSS JOIN osmq_internal.list_deletions(w.normalized_word) AS s (deletion)
        INNER JOIN osmq_data.consistency_word_deletions AS d USING (deletion)
        WHERE length(w.normalized_word) >= 5 AND w.all_forms_count <= 2 AND d.name_count >= 3 * w.all_forms_count
        UNION ALL
        SELECT w.word, w.word_position, 'abbreviation' AS source, f.word AS new_word, f.name_count, w.own_count
        FROM words AS w
        INNER JOIN frequent_words AS f ON w.word_position = f.word_position
            AND left(w.normalized_word, 1) = left(f.normalized_word, 1)
        WHERE
            w.is_on_street AND f.name_count >= 2 * w.own_count
            AND length(w.normalized_word) BETWEEN 2 AND least(4, length(f.normalized_word) - 2)
            AND (
                starts_with(f.normalized_word, w.normalized_word)
                OR w.normalized_word = left(f.normalized_word,
                    length(w.normalized_word) - 1) || right(f.normalized_word, 1)
            )
    )

    SELECT
        u.object_key, r.source, 'name' AS key, u.name,
        osmq_internal.replace_word(u.name, word, r.new_word) AS new_value,
        r.support_count, r.own_count - 1 AS own_count, r.support_count + r.own_count - 1 AS total_count,
        jsonb_build_object('word', word, 'new_word', r.new_word, 'word_position', word_position) AS facts
    FROM replacements AS r
    INNER JOIN uses AS u USING (word, word_position)
    WHERE r.source <> 'abbreviation' OR u.street_id IS NOT NULL;
END;

-- Names with stray spaces, in capitals, or with a lower-case initial where the region's names have a capital.
CREATE FUNCTION osmq_internal.find_format_candidates(keys bigint[]) RETURNS SETOF osmq_internal.consistency_candidate
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH initials AS MATERIALIZED (
        SELECT
            coalesce(sum(name_count) FILTER (WHERE word COLLATE "default" ~ '^[[:upper:]][[:lower:]]'), 0)::integer
                AS capitalized_count,
            coalesce(sum(name_count) FILTER (WHERE word COLLATE "default" ~ '^[[:lower:]]'), 0)::integer AS lower_count,
            coalesce(sum(name_count), 0)::integer AS name_count
        FROM osmq_data.consistency_word_counts
        WHERE word_position = 0
    )

    SELECT
        o.object_key, f.source, 'name' AS key, o.name, f.new_value, i.capitalized_count,
        CASE f.source WHEN 'lower_case' THEN i.lower_count ELSE 0 END AS own_count, i.name_count, '{}'::jsonb AS facts
    FROM osmq_internal.read_consistency_objects(keys) AS o
    CROSS JOIN initials AS i
    CROSS JOIN LATERAL (
        SELECT 'whitespace' AS source, regexp_replace(btrim(o.name), '  +', ' ', 'g') AS new_value
        WHERE o.name ~ '^ | $|  ' AND btrim(o.name) <> ''
        UNION ALL
        SELECT
            'lower_case' AS source,
            CASE WHEN o.name = lower(o.name) THEN initcap(o.name) ELSE upper(left(o.name, 1)) || substr(o.name, 2) END
        WHERE
            o.name ~ '^[[:lower:]]{4}[^[:upper:].]*( |$)' AND i.capitalized_count > 8 * i.lower_count
            -- On other objects, such a name is usually a description.
            AND (
                osmq.is_road(o.tags ->> 'highway') AND o.category NOT IN ('highway=service', 'highway=track')
                OR o.category ~ '^(shop|craft|office|place)=|=(restaurant|cafe|bar|pub|fast_food|hotel|guest_house)$'
            )
            AND NOT o.tags ?| '{website,contact:website}'
        UNION ALL
        SELECT 'upper_case' AS source, initcap(o.name)
        WHERE o.name = upper(o.name) AND o.name ~ '[[:upper:]]{5}.* .*[[:upper:]]{3}|[[:upper:]]{3}.* .*[[:upper:]]{5}'
            AND i.capitalized_count > 0.7 * i.name_count
    ) AS f
    WHERE o.name IS NOT NULL AND f.new_value <> o.name AND NOT o.tags ?| '{brand,brand:wikidata}';
END;
