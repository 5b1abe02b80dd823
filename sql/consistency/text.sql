-- Normalization and tokenization of tag values, for any script.

-- Removes letter case, diacritics, spaces and punctuation. A separator between digits and a minus sign are kept.
CREATE FUNCTION osmq_internal.normalize_value(value text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN value ~ '^[a-z]*$' THEN value
    ELSE regexp_replace(
        CASE
            WHEN octet_length(value) = length(value) THEN lower(value)
            ELSE translate(replace(lower(normalize(value, nfkd)), 'ß', 'ss'), 'ħłøđıς’`´–—', 'hlodiσ''''''--')
        END,
        '[\u0300-\u036f\u064b-\u0655\u0640\u200b-\u200f]|(?<![0-9])[\s''"._,/()]|(?<=[^0-9])-|[\s''"._,/()-](?![0-9])',
        '', 'g'
    )
END;

-- word_position is 0 for the first word, 2 for the last of several, and otherwise 1.
CREATE FUNCTION osmq_internal.split_name(name text) RETURNS TABLE (word text, word_position smallint)
LANGUAGE sql IMMUTABLE PARALLEL SAFE ROWS 3
BEGIN ATOMIC
    SELECT w.word, CASE w.ordinal WHEN 1 THEN 0 WHEN cardinality(s.words) THEN 2 ELSE 1 END::smallint AS word_position
    FROM
        array_remove(string_to_array(translate(name, '-,/()";:', '        '), ' '), '') AS s (words),
        unnest(s.words) WITH ORDINALITY AS w (word, ordinal)
    WHERE length(w.word) <= 40;
END;

CREATE FUNCTION osmq_internal.replace_word(name text, word text, new_word text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN overlay(
    name, new_word, strpos(translate(' ' || name || ' ', '-,/()";:', '        '), ' ' || word || ' '), length(word)
);

-- Returns word, and word without each of its characters. Words within one typo of each other share such a string.
CREATE FUNCTION osmq_internal.list_deletions(word text) RETURNS SETOF text
LANGUAGE sql IMMUTABLE PARALLEL SAFE ROWS 8
BEGIN ATOMIC
    SELECT overlay(word, '', s.i, 1) FROM generate_series(1, length(word) + 1) AS s (i);
END;

-- Returns true for a key whose values are identifiers, contact details, free text or survey metadata.
CREATE FUNCTION osmq_internal.is_free_text_key(key text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN split_part(key, ':', 1) IN (
    'source', 'source_ref', 'created_by', 'attribution', 'check_date', 'survey', 'tiger', 'gnis', 'naptan', 'fhrs',
    'note',
    'fixme', 'FIXME', 'comment', 'description', 'inscription', 'contact', 'phone', 'fax', 'email', 'website', 'url',
    'image', 'mapillary', 'wikimedia_commons', 'opening_hours', 'start_date', 'is_in', 'ele', 'type', 'area'
) OR key IN ('addr:housenumber', 'addr:unit', 'addr:flats', 'addr:full') OR length(key) > 60;

-- Returns true if at least half of the three-character substrings of value occur in other_value, after normalization.
CREATE FUNCTION osmq_internal.has_common_trigrams(value text, other_value text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (
    SELECT avg((strpos(b.form, substr(a.form, s.i, 3)) > 0)::integer) >= 0.5
    FROM
        osmq_internal.normalize_value(value) AS a (form), osmq_internal.normalize_value(other_value) AS b (form),
        generate_series(1, greatest(length(a.form) - 2, 1)) AS s (i)
);
