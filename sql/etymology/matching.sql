-- needs: person_index
-- Ordinal scores for how well the parts of a street's name match a person's.

-- Returns 3 for the same given name or a translation of it, 2 for the same first three letters, 1 for the same initial
-- and 0 otherwise. Returns NULL if the street's name has one word.
CREATE FUNCTION osmq_internal.score_first_word(
    street_codes text[], person_codes text[], person_initials text, match_type text
) RETURNS smallint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN cardinality(street_codes) = 0 THEN NULL
    WHEN street_codes && person_codes OR match_type = 'concatenated' THEN 3
    WHEN match_type IN ('full_name', 'leading_words') THEN 2
    WHEN left(street_codes[1], 1) = left(person_initials, 1) THEN 1
    ELSE 0
END;

-- Returns 2 if all initials match in order, 1 if the first does and 0 otherwise. Returns NULL if the street has none.
CREATE FUNCTION osmq_internal.score_initials(street_initials text, person_initials text) RETURNS smallint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN street_initials = '' THEN NULL
    WHEN strpos(left(person_initials, -1), street_initials) > 0 THEN 2
    WHEN strpos(left(person_initials, -1), left(street_initials, 1)) > 0 THEN 1
    ELSE 0
END;

-- Returns 2 if the person has a title of the street's kind, 1 if such a title is plausible and -1 otherwise. Returns 0
-- if the street's name has no title of rank or office.
CREATE FUNCTION osmq_internal.score_titles(
    street_titles text[], person_titles text[], field_mask integer, name_part text, birth_year integer
) RETURNS smallint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN cardinality(street_titles) = 0 OR street_titles <@ '{family,epithet}' THEN 0
    WHEN street_titles && person_titles THEN 2
    WHEN
        street_titles && '{saint}' AND NOT person_titles && '{ruler,noble}' AND (
            osmq_internal.has_any_field(field_mask, 'religion') OR (name_part = 'mononym' AND coalesce(birth_year, 0) < 1400)
        )
        OR street_titles && '{ruler,noble}' AND NOT person_titles && '{saint,church}'
        AND (name_part = 'mononym' OR person_titles && '{ruler,noble}')
        OR street_titles && '{church}' AND osmq_internal.has_any_field(field_mask, 'religion')
        OR street_titles && '{military}' AND osmq_internal.has_any_field(field_mask, 'military')
        OR street_titles && '{learned}'
        AND osmq_internal.has_any_field(field_mask, 'science', 'medicine', 'engineering', 'humanities', 'teaching')
        OR street_titles && '{office}' AND osmq_internal.has_any_field(field_mask, 'politics')
        THEN 1
    ELSE -1
END;

-- Returns true for a one-word name that is also a common word or a settlement.
CREATE FUNCTION osmq_internal.is_ambiguous_word(word_count integer, word_class text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN word_count = 1 AND word_class IN ('common_word', 'toponymic');

-- Returns the heuristic log-odds by which a street's candidates are ranked and pruned.
CREATE FUNCTION osmq_internal.compute_candidate_prior(
    person_prior float8, nearest_km float8, has_local_article boolean, last_word_match integer, first_word_match integer,
    initials_match integer, numeral_match integer, title_match integer, particle_match integer, is_rare_form boolean
) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN 1.3::float8 * person_prior
+ coalesce(2.5::float8 / (1 + nearest_km / 30) + 2 / (1 + nearest_km / 400), 1)
+ 1.5::float8 * has_local_article::integer
+ 2 * (last_word_match - 2)
+ CASE first_word_match WHEN 3 THEN 4 WHEN 2 THEN 1 WHEN 1 THEN -3 WHEN 0 THEN -5 ELSE 0 END
+ CASE initials_match WHEN 2 THEN 3 WHEN 1 THEN 2 WHEN 0 THEN -2 ELSE 0 END
+ 3 * numeral_match + 1.5::float8 * title_match + particle_match - 1.5::float8 * is_rare_form::integer;
