-- needs: matching, streets
-- noqa: disable=ST05

-- Returns a heuristic probability that a street's first candidate is its namesake. It uses no model and no labels.
CREATE FUNCTION osmq_internal.estimate_link_probability(prior_score float8, is_ambiguous boolean, non_name_word_count integer)
RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN 1 / (1 + exp(5.5 - prior_score + 2 * non_name_word_count + 3 * is_ambiguous::integer));

-- Returns one row per candidate of the streets in a range of grid cells. The columns from prior_score on are the
-- pretrained model's features, in its order.
CREATE FUNCTION osmq_internal.compute_etymology_features(first_cell_id bigint, last_cell_id bigint)
RETURNS TABLE (
    street_id bigint, rank smallint, qid bigint, part_index smallint, part_count smallint,
    fold smallint, lon float8, lat float8, normalized_name text, may_be_common_noun boolean,
    prior_score real, prior_fraction real, prior_margin real, strong_candidate_count smallint, person_count integer,
    match_type integer, name_part integer, is_rare_form boolean, is_inflected boolean,
    last_word_match smallint, first_word_match smallint, second_word_match boolean, initials_match smallint,
    numeral_match smallint, title_match smallint, particle_match smallint, matched_variant_fraction real,
    street_word_position integer, word_count smallint, name_length integer, title_kinds integer,
    particle_count smallint, non_name_word_count smallint, word_class integer, is_last_word_given_name boolean,
    has_local_article boolean, born_km real, died_km real, nearest_km real,
    sitelink_count smallint, birth_year smallint, death_year smallint, is_living boolean, is_female boolean,
    person_word_count smallint, person_title_kinds integer,
    in_literature boolean, in_music boolean, in_art boolean, in_performing_arts boolean, in_politics boolean,
    in_science boolean, in_military boolean, in_religion boolean, in_humanities boolean, has_no_field boolean,
    has_full_name_street boolean,
    neighbor_person_fraction real, neighbor_surname_fraction real, neighbor_ambiguous_fraction real,
    neighbor_same_field_count real, neighbor_same_field_fraction real, neighbor_same_era_fraction real,
    neighbor_same_origin_fraction real, neighbor_log_sitelink_difference real
)
LANGUAGE sql STABLE
BEGIN ATOMIC
    WITH context_streets AS MATERIALIZED (
        SELECT
            s.street_id, s.grid_cell_id, c.normalized_name, c.field_mask, c.birth_year, c.born_km, a.is_ambiguous,
            ln((1 + c.sitelink_count)::float8) AS log_sitelink_count,
            c.word_count = 1 AS is_single_word,
            coalesce(osmq_internal.estimate_link_probability(c.prior_score, a.is_ambiguous, c.non_name_word_count), 0) AS probability
        FROM osmq_data.streets AS s
        LEFT JOIN osmq_data.street_candidates AS c ON c.street_id = s.street_id AND c.rank = 1 AND c.part_index = 0
        CROSS JOIN LATERAL (SELECT osmq_internal.is_ambiguous_word(c.word_count, c.word_class) AS is_ambiguous) AS a
        WHERE
            s.grid_cell_id >= first_cell_id - osmq_internal.compute_street_cell_offset(1, 1)
            AND s.grid_cell_id <= last_cell_id + osmq_internal.compute_street_cell_offset(1, 1)
    ),

    adjacent_cells AS MATERIALIZED (
        SELECT
            s.street_id, s.normalized_name,
            s.grid_cell_id + osmq_internal.compute_street_cell_offset(r.row_offset, c.column_offset) AS grid_cell_id
        FROM context_streets AS s, generate_series(-1, 1) AS r (row_offset), generate_series(-1, 1) AS c (column_offset)
        WHERE s.grid_cell_id BETWEEN first_cell_id AND last_cell_id AND s.normalized_name IS NOT NULL
    ),

    -- A neighbor with the same name, such as Goetheplatz for Goethestraße, is not independent evidence.
    neighbors AS MATERIALIZED (
        SELECT
            a.street_id, n.field_mask, n.birth_year, n.born_km, n.log_sitelink_count, n.is_single_word, n.is_ambiguous,
            n.probability
        FROM adjacent_cells AS a
        INNER JOIN context_streets AS n USING (grid_cell_id)
        WHERE n.normalized_name IS DISTINCT FROM a.normalized_name
    ),

    neighborhoods AS (
        SELECT
            street_id,
            sum(probability) / (count(*) + 1) AS person_fraction,
            coalesce(sum(probability) FILTER (WHERE is_single_word), 0) / (count(*) + 1) AS surname_fraction,
            count(*) FILTER (WHERE is_ambiguous) / (count(*) + 1)::float8 AS ambiguous_fraction
        FROM neighbors
        GROUP BY street_id
    ),

    -- A town with a Max-Weber-Platz rarely also names Weberstraße after him.
    full_name_namesakes AS (
        SELECT DISTINCT c.qid, s.coarse_cell_id
        FROM osmq_data.streets AS s
        INNER JOIN osmq_data.street_candidates AS c USING (street_id)
        WHERE
            c.rank = 1 AND c.first_word_match = 3
            AND s.grid_cell_id >= first_cell_id - osmq_internal.compute_street_cell_offset(200, 0)
            AND s.grid_cell_id <= last_cell_id + osmq_internal.compute_street_cell_offset(200, 0)
    ),

    -- Counts of the neighbors' persons, weighted by probability. Teaching and journalism are too common to be a theme.
    theme_counts AS (
        SELECT
            c.street_id, c.rank,
            sum(n.probability) AS total,
            sum(n.probability) FILTER (
                WHERE n.field_mask & c.field_mask & ~osmq_internal.encode_fields('teaching', 'journalism') > 0
            ) AS same_field,
            sum(n.probability) FILTER (WHERE abs(n.birth_year - c.birth_year) <= 35) AS same_era,
            sum(n.probability) FILTER (WHERE abs(n.born_km - c.born_km) < 30 + c.born_km / 3) AS same_origin,
            sum(n.probability * n.log_sitelink_count) AS log_sitelink_sum
        FROM neighbors AS n
        INNER JOIN osmq_data.street_candidates AS c USING (street_id)
        WHERE n.probability > 0.15
        GROUP BY c.street_id, c.rank
    )

    SELECT
        c.street_id, c.rank, c.qid, c.part_index, c.part_count, s.fold, s.lon, s.lat, c.normalized_name,
        osmq_internal.is_ambiguous_word(c.word_count, c.word_class) OR (c.word_count = 1 AND c.non_name_word_count > 0),
        c.prior_score, c.prior_fraction, c.prior_margin, c.strong_candidate_count, c.person_count,
        osmq_internal.encode_ordinal(c.match_type, osmq_internal.list_match_types()),
        osmq_internal.encode_ordinal(c.name_part, osmq_internal.list_name_parts()),
        c.is_rare_form, c.is_inflected, c.last_word_match, c.first_word_match, c.second_word_match, c.initials_match,
        c.numeral_match, c.title_match, c.particle_match, c.matched_variant_fraction,
        osmq_internal.encode_ordinal(c.street_word_position, osmq_internal.list_street_word_positions()),
        c.word_count, length(c.normalized_name), osmq_internal.encode_title_kinds(c.title_kinds),
        c.particle_count, c.non_name_word_count,
        osmq_internal.encode_ordinal(c.word_class, osmq_internal.list_word_classes()),
        c.is_last_word_given_name, c.has_local_article, c.born_km, c.died_km, c.nearest_km,
        c.sitelink_count, c.birth_year, c.death_year, c.is_living, c.is_female,
        c.person_word_count, osmq_internal.encode_title_kinds(c.person_title_kinds),
        osmq_internal.has_any_field(c.field_mask, 'literature'),
        osmq_internal.has_any_field(c.field_mask, 'music'),
        osmq_internal.has_any_field(c.field_mask, 'art', 'architecture'),
        osmq_internal.has_any_field(c.field_mask, 'stage and screen'),
        osmq_internal.has_any_field(c.field_mask, 'politics'),
        osmq_internal.has_any_field(c.field_mask, 'science', 'medicine', 'engineering'),
        osmq_internal.has_any_field(c.field_mask, 'military'),
        osmq_internal.has_any_field(c.field_mask, 'religion'),
        osmq_internal.has_any_field(c.field_mask, 'humanities', 'law', 'teaching'),
        c.field_mask = 0,
        c.word_count = 1 AND f.qid IS NOT NULL,
        h.person_fraction, h.surname_fraction, h.ambiguous_fraction,
        CASE WHEN c.field_mask > 0 AND h.person_fraction IS NOT NULL THEN coalesce(t.same_field, 0) END,
        CASE WHEN c.field_mask > 0 THEN coalesce(t.same_field, 0) / (t.total + 1) END,
        coalesce(t.same_era, 0) / (t.total + 1),
        coalesce(t.same_origin, 0) / (t.total + 1),
        ln((1 + c.sitelink_count)::float8) - t.log_sitelink_sum / t.total
    FROM osmq_data.streets AS s
    INNER JOIN osmq_data.street_candidates AS c USING (street_id)
    LEFT JOIN full_name_namesakes AS f ON f.qid = c.qid AND f.coarse_cell_id = s.coarse_cell_id
    LEFT JOIN neighborhoods AS h USING (street_id)
    LEFT JOIN theme_counts AS t USING (street_id, rank)
    WHERE s.grid_cell_id BETWEEN first_cell_id AND last_cell_id;
END;
