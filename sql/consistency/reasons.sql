-- needs: objects
-- The sentence that states a candidate's evidence.

CREATE FUNCTION osmq_internal.format_count(count bigint, noun text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN count::text || ' ' || CASE WHEN count = 1 THEN noun WHEN noun LIKE '%ss' THEN noun || 'es' ELSE noun || 's' END;

-- Returns "all 5 other ways", "4 of the 5 other ways" and the like.
CREATE FUNCTION osmq_internal.format_fraction(count bigint, total bigint, noun text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN count < total THEN count::text || ' of the ' || osmq_internal.format_count(total, noun)
    WHEN count = 1 THEN 'the only ' || noun
    WHEN count = 2 THEN 'both ' || substr(osmq_internal.format_count(2, noun), 3)
    ELSE 'all ' || osmq_internal.format_count(count, noun)
END;

CREATE FUNCTION osmq_internal.format_object_key(object_key bigint, separator text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ('{node,way,relation}'::text[])[object_key & 3] || separator || (object_key >> 2)::text;

-- Returns "a=1 and b=2" for the keys of changes that get a value.
CREATE FUNCTION osmq_internal.format_new_tags(changes jsonb) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (SELECT string_agg(key || '=' || value, ' and ' ORDER BY key) FROM jsonb_each_text(changes));

CREATE FUNCTION osmq_internal.describe_street_evidence(s osmq_data.consistency_scores, name text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE WHEN s.old_value IS NULL THEN 'Has no ' || s.key ELSE format('Tagged %s=%s', s.key, s.old_value) END
|| ', but ' || CASE
    WHEN s.support_count > CASE (s.facts ->> 'end_count') WHEN '2' THEN 2 ELSE 0 END
        THEN format(
            '%s of %s have %s=%s%s.', osmq_internal.format_fraction(s.support_count, s.total_count, 'other way'), name,
            s.key, s.new_value,
            CASE (s.facts ->> 'end_count') WHEN '2' THEN ', including both neighbours' WHEN '1'
                THEN ', including one neighbour' END
        )
    ELSE format(
        'the ways that continue it at both ends (%s and %s) have %s=%s.', (s.facts -> 'related_keys' -> 0)::bigint >> 2,
        (s.facts -> 'related_keys' -> 1)::bigint >> 2, s.key, s.new_value
    )
END;

CREATE FUNCTION osmq_internal.describe_consistency_evidence(s osmq_data.consistency_scores, name text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN (
    SELECT
        CASE s.source
            WHEN 'street' THEN osmq_internal.describe_street_evidence(s, name)
            WHEN 'street_spelling'
                THEN format(
                    'Named "%s", but it joins "%s", which has %s.', s.old_value, s.new_value,
                    osmq_internal.format_count(s.support_count, 'way')
                )
            WHEN 'street_address'
                THEN format(
                    'Named "%s", but the street is "%s" in %s beside it.', s.old_value, s.new_value,
                    osmq_internal.format_count(s.support_count, 'address')
                )
            WHEN 'layer' THEN format('A bridge or tunnel without a layer. It crosses %s (%s) at no shared node.',
                v.related, v.detail)
            WHEN 'stray_layer'
                THEN format('Tagged %s, but it is no bridge or tunnel, touches none, and crosses no way or building.',
                    v.old_tag)
            WHEN 'variant'
                THEN format(
                    'Tagged %s, but %s in the region spell it "%s".', v.old_tag,
                    osmq_internal.format_fraction(s.support_count, s.total_count, 'other object'), s.new_value
                )
            WHEN 'word_form' THEN format('The name has "%s", which %s in the region write as "%s".', v.word, v.names,
                v.new_word)
            WHEN 'word_typo'
                THEN format(
                    'The name has "%s", which is in %s. It is one letter from "%s", which is in %s.', v.word,
                    CASE s.own_count WHEN 0 THEN 'no other name in the region' ELSE 'only one other name' END,
                    v.new_word, v.names
                )
            WHEN 'abbreviation' THEN format('The name has "%s" where %s in the region have "%s".', v.word, v.names,
                v.new_word)
            WHEN 'whitespace' THEN 'The name has a doubled, leading or trailing space.'
            WHEN 'lower_case'
                THEN format(
                    'The name starts in lower case, but %s in the region start with a capital.',
                    osmq_internal.format_fraction(s.support_count, s.total_count, 'name')
                )
            WHEN 'upper_case'
                THEN format(
                    'The name is all capitals, but %s in the region are in mixed case.',
                    osmq_internal.format_fraction(s.support_count, s.total_count, 'name')
                )
            WHEN 'address_street'
                THEN format(
                    'No street within 200 m is named "%s", but "%s" is %s m away%s.', s.old_value, s.new_value,
                    s.facts ->> 'distance_m', ' and is in ' || osmq_internal.format_count(nullif(s.support_count, 0),
                        'nearby address')
                )
            WHEN 'address_area'
                THEN format(
                    'Tagged %s, but %s within about 300 m have %s.', v.old_tag,
                    osmq_internal.format_fraction(s.support_count, s.total_count, 'other address'), s.new_value
                )
            WHEN 'category_brand'
                THEN format('Tagged %s, but the name suggestion index lists the brand "%s" as %s.', v.old_tag,
                    v.detail, v.new_category)
            WHEN 'category_word'
                THEN format('Tagged %s, but %s in the region with "%s" in the name are %s.', v.old_tag, v.objects,
                    v.detail, v.new_category)
            WHEN 'category_tag'
                THEN format('Tagged %s, but %s in the region with %s are %s.', v.old_tag, v.objects, v.detail,
                    v.new_category)
            WHEN 'descriptive_name' THEN format('The name "%s" only repeats the tag %s.', s.old_value, v.detail)
            WHEN 'generic_name'
                THEN format('The name is only "%s", a word in the names of %s that are %s.', s.old_value, v.objects,
                    v.detail)
            WHEN 'deprecated'
                THEN format(
                    '%s is deprecated. Its replacement is %s.', v.old_tag,
                    coalesce(osmq_internal.format_new_tags(s.facts -> 'changes'), s.key || '=' || s.new_value,
                        'to omit the tag')
                )
            WHEN 'invalid' THEN format('"%s" is not a valid value of %s.', s.old_value, s.key)
            WHEN 'duplicate'
                THEN format(
                    'This %s %s %s, which is %s%s.', v.detail,
                    CASE WHEN s.facts ->> 'is_inside' = 'true' THEN 'coincides with'
                        ELSE 'is ' || (s.facts ->> 'distance_m') || ' m from' END,
                    v.related, CASE WHEN v.detail = v.new_category THEN 'also ' ELSE '' END || v.new_category,
                    CASE WHEN s.old_value = s.new_value THEN ' and has the same name'
                        ELSE ' and is named "' || s.new_value || '"' END
                )
        END
    FROM (
        SELECT
            s.key || '=' || s.old_value AS old_tag, s.facts ->> 'word' AS word, s.facts ->> 'new_word' AS new_word,
            s.facts ->> 'detail' AS detail, s.facts ->> 'new_category' AS new_category,
            osmq_internal.format_object_key((s.facts -> 'related_keys' -> 0)::bigint, ' ') AS related,
            osmq_internal.format_count(s.support_count, 'name') AS names,
            osmq_internal.format_fraction(s.support_count, s.total_count, 'other object') AS objects
    ) AS v
);
