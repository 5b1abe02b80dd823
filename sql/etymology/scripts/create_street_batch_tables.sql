DROP TABLE IF EXISTS pg_temp.street_queries, pg_temp.batch_candidates;

-- One row per name, or part of a name, of a street. The columns from language on are the fields of StreetQuery.
CREATE TEMPORARY TABLE street_queries (
    street_id bigint, lon float8, lat float8, coarse_cell_id integer, town_qids bigint[],
    variant_index smallint, variant_count smallint, source_key text, part_index smallint, part_count smallint,
    language text COLLATE "C", normalized_name text COLLATE "C", street_word text, street_word_position text,
    word_count smallint, initials text COLLATE "C", regnal_number smallint, title_kinds text[],
    particle_count smallint, non_name_word_count smallint, word_class text, is_last_word_given_name boolean,
    last_word_spellings text[] COLLATE "C", last_word_codes text[] COLLATE "C", first_word_codes text[] COLLATE "C",
    second_word_codes text[] COLLATE "C", keys text[] COLLATE "C", match_types text[], is_rare_form boolean[],
    is_inflected boolean[]
) ON COMMIT DROP;

CREATE TEMPORARY TABLE batch_candidates (LIKE osmq_data.street_candidates) ON COMMIT DROP;
