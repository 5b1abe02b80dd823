-- Python and the tables hold categorical values as text. These lists, which follow the enums in
-- osmq/stages/etymology/names/, define how they are encoded for the model. Changing an order requires retraining it.

CREATE FUNCTION osmq_internal.list_match_types() RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN '{full_name,regnal_number,initial,single_word,mononym,concatenated,leading_words,last_word}'::text[];

CREATE FUNCTION osmq_internal.list_name_parts() RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN '{surname,mononym,middle_name,territory,given_name}'::text[];

CREATE FUNCTION osmq_internal.list_street_word_positions() RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN '{absent,prefix,after_space,after_hyphen,compound}'::text[];

CREATE FUNCTION osmq_internal.list_word_classes() RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN '{unknown,proper_noun,common_word,toponymic}'::text[];

CREATE FUNCTION osmq_internal.list_title_kinds() RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN '{saint,ruler,noble,church,military,learned,office,family,epithet}'::text[];

-- Returns the zero-based index of category in categories.
CREATE FUNCTION osmq_internal.encode_ordinal(category text, categories text[]) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN array_position(categories, category) - 1;

-- Returns the bitmask of selected, in which each element of categories has one bit. An unknown element is an error.
CREATE FUNCTION osmq_internal.encode_bitmask(selected text[], categories text[]) RETURNS integer
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
DECLARE
    category text;
    bitmask integer := 0;
BEGIN
    IF NOT selected <@ categories THEN
        RAISE 'selected=% is not a subset of categories=%', selected, categories;
    END IF;
    FOREACH category IN ARRAY selected LOOP
        bitmask := bitmask | (1 << (array_position(categories, category) - 1));
    END LOOP;
    RETURN bitmask;
END
$$;

CREATE FUNCTION osmq_internal.encode_title_kinds(title_kinds text[]) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN cardinality(title_kinds) = 0 THEN 0
    ELSE osmq_internal.encode_bitmask(title_kinds, osmq_internal.list_title_kinds())
END;
