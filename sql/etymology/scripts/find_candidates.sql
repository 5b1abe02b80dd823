-- Selects at most six candidates for each street in pg_temp.street_queries, and for each part of its name.
-- OFFSET 0 is an optimization fence: it keeps each lookup on its index whatever the statistics are, and prevents an
-- expression from being evaluated twice.
-- noqa: disable=AM09,ST05
INSERT INTO pg_temp.batch_candidates (
    street_id, qid, rank, language, normalized_name, street_word, prior_score, prior_fraction, prior_margin,
    strong_candidate_count, person_count, match_type, name_part, is_rare_form, is_inflected, last_word_match,
    first_word_match, second_word_match, initials_match, numeral_match, title_match, particle_match,
    matched_variant_fraction, street_word_position, word_count, title_kinds, particle_count, non_name_word_count,
    word_class, is_last_word_given_name, has_local_article, born_km, died_km, nearest_km, field_mask, sitelink_count,
    birth_year, death_year, is_living, is_female, person_word_count, person_title_kinds, source_key, part_index, part_count
)
WITH matches AS (
    SELECT
        q.street_id, p.qid, q.variant_index, q.variant_count, q.language, q.normalized_name, q.street_word,
        q.source_key, q.part_index, q.part_count,
        h.person_count, h.match_type, h.name_part, h.is_rare_form, h.is_inflected,
        -- 2 for the same spelling, 1 for the same phonetic code.
        (
            q.last_word_spellings && p.spellings OR h.match_type IN ('regnal_number', 'concatenated')
            OR (h.name_part = 'mononym' AND q.is_last_word_given_name)
        )::integer + (q.last_word_codes && p.phonetic_codes OR h.match_type <> 'leading_words')::integer AS last_word_match,
        osmq_internal.score_first_word(q.first_word_codes, p.phonetic_codes, p.initials, h.match_type) AS first_word_match,
        CASE WHEN q.word_count > 2 THEN q.second_word_codes && p.phonetic_codes END AS second_word_match,
        osmq_internal.score_initials(q.initials, p.initials) AS initials_match,
        CASE WHEN q.regnal_number = p.regnal_number THEN 1 WHEN q.regnal_number IS NULL THEN 0 ELSE -1 END AS numeral_match,
        osmq_internal.score_titles(q.title_kinds, p.title_kinds, p.field_mask, h.name_part, p.birth_year) AS title_match,
        CASE
            WHEN q.particle_count = 0 THEN 0 WHEN p.has_particle OR h.match_type = 'concatenated' THEN 1 ELSE -1
        END AS particle_match,
        q.street_word_position, q.word_count, q.title_kinds, q.particle_count, q.non_name_word_count,
        coalesce(settlement.word_class, q.word_class) AS word_class,
        q.is_last_word_given_name,
        q.language = any(p.wikipedias) AS has_local_article,
        osmq_internal.compute_distance_km(q.lon, q.lat, p.born_lon, p.born_lat) AS born_km,
        osmq_internal.compute_distance_km(q.lon, q.lat, p.died_lon, p.died_lat) AS died_km,
        CASE
            WHEN q.town_qids && p.place_qids THEN 0
            ELSE st_distancesphere(st_point(q.lon, q.lat, 4326), p.other_places) / 1000
        END AS other_km,
        p.field_mask, p.sitelink_count, p.birth_year, p.death_year, p.is_living, p.is_female,
        p.word_count AS person_word_count, p.title_kinds AS person_title_kinds
    FROM pg_temp.street_queries AS q
    CROSS JOIN LATERAL (
        SELECT (
            SELECT 'toponymic' FROM osmq_data.place_words AS w
            WHERE
                w.normalized_name = q.normalized_name
                AND (w.is_famous OR osmq_internal.compute_distance_km(q.lon, q.lat, w.lon, w.lat) < 60)
            LIMIT 1
        ) AS word_class
        OFFSET 0  -- noqa: PRS
    ) AS settlement
    CROSS JOIN LATERAL (
        SELECT DISTINCT ON (qid) qid, name_part, person_count, match_type, is_rare_form, is_inflected
        FROM (
            SELECT
                k.person_count, l.match_type, l.is_rare_form, l.is_inflected, l.position,
                osmq_internal.encode_ordinal(l.match_type, osmq_internal.list_match_types()) AS match_rank,
                unnest(k.qids[1:k.max_count]) AS qid, unnest(k.name_parts[1:k.max_count]) AS name_part
            FROM
                unnest(q.keys, q.match_types, q.is_rare_form, q.is_inflected)
                WITH ORDINALITY AS l (key, match_type, is_rare_form, is_inflected, position)
            CROSS JOIN LATERAL (
                SELECT
                    person_count, qids, name_parts,
                    -- A phonetic match, or a surname after a different given name, is weak evidence.
                    CASE
                        WHEN l.match_type = 'last_word' OR l.key >= %(phonetic_key_prefix)s THEN 3 ELSE cardinality(qids)
                    END AS max_count
                FROM osmq_data.person_keys
                WHERE key = l.key AND coarse_cell_id IN (0, q.coarse_cell_id)
                OFFSET 0
            ) AS k
        ) AS entries
        ORDER BY qid, is_rare_form, match_rank, position
    ) AS h
    CROSS JOIN LATERAL (SELECT * FROM osmq_data.person_profiles WHERE qid = h.qid OFFSET 0) AS p
    OFFSET 0
),

scored AS (
    SELECT
        *,
        least(born_km, died_km, other_km) AS nearest_km,
        osmq_internal.compute_candidate_prior(
            osmq_internal.compute_person_prior(sitelink_count, is_living, name_part),
            least(born_km, died_km, other_km), has_local_article, last_word_match, first_word_match, initials_match,
            numeral_match, title_match, particle_match, is_rare_form
        ) AS prior_score
    FROM matches
    -- A tag that states the namesake must match the given name too. A one-word title needs a person with one name.
    WHERE
        NOT starts_with(source_key, 'name:etymology') OR first_word_match >= 2 OR numeral_match = 1 OR initials_match > 0
        OR (word_count = 1 AND (person_word_count = 1 OR part_index > 0 OR title_match > 0))
),

-- Several variants of a multilingual name may match one person.
best_variants AS (
    SELECT DISTINCT ON (street_id, part_index, qid)
        *,
        least(1, count(*) OVER (PARTITION BY street_id, part_index, qid) / variant_count::real) AS matched_variant_fraction
    FROM scored
    ORDER BY street_id ASC, part_index ASC, qid ASC, prior_score DESC, variant_index ASC
),

ranked AS (
    SELECT
        *,
        row_number() OVER street AS rank,
        first_value(prior_score) OVER street AS best_score,
        lead(prior_score) OVER street AS next_score,
        sum(exp(prior_score)) OVER street AS total_odds,
        count(*) FILTER (WHERE prior_score > 5) OVER street AS strong_candidate_count
    FROM best_variants
    WINDOW street AS (
        PARTITION BY street_id, part_index ORDER BY prior_score DESC, qid ASC
        ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING
    )
)

SELECT
    street_id, qid, row_number() OVER (PARTITION BY street_id ORDER BY part_index, rank),
    language, normalized_name, street_word, prior_score, exp(prior_score) / total_odds,
    -- The lower bound makes the margin independent of how many obscure persons are loaded.
    prior_score - greatest(CASE WHEN rank = 1 THEN next_score ELSE best_score END, 3),
    strong_candidate_count, person_count, match_type, name_part, is_rare_form, is_inflected, last_word_match,
    first_word_match, second_word_match, initials_match, numeral_match, title_match, particle_match,
    matched_variant_fraction, street_word_position, word_count, title_kinds, particle_count, non_name_word_count,
    word_class, is_last_word_given_name, has_local_article, born_km, died_km, nearest_km, field_mask, sitelink_count,
    birth_year, death_year, is_living, is_female, person_word_count, person_title_kinds,
    source_key, part_index, part_count
FROM ranked
WHERE rank <= 6 AND prior_score > greatest(best_score - 5, -1);
