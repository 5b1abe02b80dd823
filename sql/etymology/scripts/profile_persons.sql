-- Computes the profiles and index keys of the persons from first_qid to last_qid.
CREATE TEMPORARY TABLE batch_persons ON COMMIT DROP AS
SELECT
    qid, birth_year, death_year, sex, occupations, wikipedias, born_in, died_in, buried_in, educated_at, worked_in,
    NOT is_deceased AND coalesce(birth_year > 1915, birth_century >= 20, FALSE) AS is_living
FROM osmq_data.wikidata_persons
WHERE qid BETWEEN %(first_qid)s AND %(last_qid)s;

-- event is NULL for a place of burial, education or work.
CREATE TEMPORARY TABLE person_places ON COMMIT DROP AS
SELECT t.qid, t.place_qid, t.event, l.located_in, l.lon, l.lat
FROM (
    SELECT
        qid,
        unnest(born_in || died_in || buried_in || educated_at || worked_in) AS place_qid,
        unnest(
            array_fill('birth'::text, ARRAY[cardinality(born_in)]) || array_fill('death'::text, ARRAY[cardinality(died_in)])
        ) AS event
    FROM pg_temp.batch_persons
) AS t
LEFT JOIN osmq_data.wikidata_places AS l ON l.qid = t.place_qid;

CREATE TEMPORARY TABLE batch_profiles (LIKE osmq_data.person_profiles) ON COMMIT DROP;

INSERT INTO pg_temp.batch_profiles (
    qid, born_lon, born_lat, died_lon, died_lat, field_mask, sitelink_count, birth_year, death_year, is_living,
    word_count, regnal_number, title_kinds, has_particle, is_female, initials, spellings, phonetic_codes, wikipedias,
    place_qids, other_places
)
WITH places AS (
    SELECT
        qid,
        min(ARRAY[lon, lat]) FILTER (WHERE event = 'birth') AS birth_position,
        min(ARRAY[lon, lat]) FILTER (WHERE event = 'death') AS death_position,
        array_remove(array_agg(place_qid) || array_agg(located_in), NULL) AS place_qids,
        st_collect(st_point(lon, lat, 4326)) FILTER (WHERE event IS NULL AND lon IS NOT NULL) AS other_places
    FROM pg_temp.person_places
    GROUP BY qid
),

occupation_masks AS MATERIALIZED (SELECT occupation, field_mask FROM osmq_internal.occupation_fields),

fields AS (
    SELECT p.qid, bit_or(f.field_mask) AS field_mask
    FROM (SELECT qid, unnest(occupations) AS occupation FROM pg_temp.batch_persons) AS p
    INNER JOIN occupation_masks AS f USING (occupation)
    GROUP BY p.qid
)

SELECT
    qid, l.birth_position[1], l.birth_position[2], l.death_position[1], l.death_position[2], coalesce(f.field_mask, 0),
    cardinality(p.wikipedias), p.birth_year, p.death_year, p.is_living, n.word_count, n.regnal_number, n.title_kinds,
    n.has_particle, osmq_internal.get_sex_name(p.sex) = 'female', n.initials, n.spellings, n.phonetic_codes,
    array(SELECT w FROM unnest(p.wikipedias) AS w WHERE w = any(%(languages)s::text[])),
    coalesce(l.place_qids, '{}'), l.other_places
FROM pg_temp.person_name_entries AS n
INNER JOIN pg_temp.batch_persons AS p USING (qid)
LEFT JOIN places AS l USING (qid)
LEFT JOIN fields AS f USING (qid);

CREATE TEMPORARY TABLE batch_keys ON COMMIT DROP AS
WITH person_cells AS (
    SELECT
        t.qid, array_agg(DISTINCT osmq_internal.compute_coarse_cell_id(t.lon + corner.dx, t.lat + corner.dy)) AS coarse_cell_ids
    FROM pg_temp.person_places AS t, (VALUES (-0.2, -0.15), (-0.2, 0.15), (0.2, -0.15), (0.2, 0.15)) AS corner (dx, dy)
    WHERE t.lon IS NOT NULL
    GROUP BY t.qid
),

keys AS (
    SELECT qid, unnest(n.keys) AS key, unnest(n.name_parts) AS name_part, p.sitelink_count, p.is_living, c.coarse_cell_ids
    FROM pg_temp.person_name_entries AS n
    INNER JOIN pg_temp.batch_profiles AS p USING (qid)
    LEFT JOIN person_cells AS c USING (qid)
)

SELECT
    key, qid, name_part, sitelink_count, coarse_cell_ids,
    osmq_internal.compute_person_prior(sitelink_count, is_living, name_part) AS prior
FROM keys;
