-- needs: wikidata, grids, occupations

-- One key of one person. coarse_cell_ids are the cells near the person's places.
CREATE TYPE osmq_internal.person_key AS (
    key text COLLATE "C", qid bigint, name_part text, sitelink_count smallint, prior float8, coarse_cell_ids integer[]  -- noqa: LT01
);

-- Returns the persons to index, with their names in languages, the main label first. Persons without a Wikipedia
-- article are indexed only if they are dead.
CREATE FUNCTION osmq_internal.list_persons_to_index(first_qid bigint, last_qid bigint, languages text[])
RETURNS TABLE (qid bigint, is_known_by_given_name boolean, names text[], family_names text[])
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT
        p.qid,
        -- Such as Dante, Rembrandt and Wolfram.
        cardinality(p.wikipedias) >= CASE WHEN p.birth_year < 1450 OR p.birth_century < 15 THEN 15 ELSE 60 END,
        p.label || array(
            SELECT n.key FROM jsonb_each(p.aliases || p.labels) AS n
            WHERE n.key <> p.label AND n.value ?| languages
        ),
        array(
            SELECT t.label FROM osmq_data.wikidata_terms AS t
            WHERE t.qid = any(p.family_names)
        )
    FROM osmq_data.wikidata_persons AS p
    WHERE p.qid BETWEEN first_qid AND last_qid AND p.label IS NOT NULL AND (p.wikipedias <> '{}' OR p.is_deceased);
END;

-- Only places of birth count as settlements, which excludes the stations and schools that are named after persons.
CREATE VIEW osmq_internal.wikidata_place_names AS
SELECT unnest(l.labels) AS name, l.sitelink_count >= 100 AS is_famous, l.lon, l.lat
FROM osmq_data.wikidata_places AS l
WHERE l.lon IS NOT NULL AND l.qid IN (SELECT unnest(p.born_in) FROM osmq_data.wikidata_persons AS p);

CREATE VIEW osmq_internal.map_place_names AS
SELECT name, FALSE AS is_famous, st_x(geom) AS lon, st_y(geom) AS lat
FROM osmq.places
WHERE place NOT IN ('square', 'city_block', 'plot');

-- Returns the log prior score by which the persons under one index key are ranked.
CREATE FUNCTION osmq_internal.compute_person_prior(sitelink_count integer, is_living boolean, name_part text)
RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ln((1 + sitelink_count)::float8)
- 2.5::float8 * is_living::integer  -- Streets are rarely named after living persons.
- CASE WHEN name_part IN ('surname', 'mononym') THEN 0 ELSE 1 END;
