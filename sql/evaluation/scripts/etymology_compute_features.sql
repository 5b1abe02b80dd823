-- Computes the paper's candidates and features into pg_temp.paper_features.
CREATE TEMPORARY TABLE paper_terms ON COMMIT DROP AS
SELECT n.street_id, osmq_internal.truncate_street_name(n.name, a.prefixes, a.suffixes) AS term
FROM pg_temp.paper_names AS n
INNER JOIN pg_temp.paper_affixes AS a USING (language)
ORDER BY language;
ANALYZE pg_temp.paper_terms;

-- For each term, the 50 persons with the most links. If no link counts are loaded, sitelinks substitute for them.
CREATE TEMPORARY TABLE paper_candidates ON COMMIT DROP AS
WITH term_persons AS (
    SELECT term, qid, array_agg(name_part) AS name_parts
    FROM osmq_internal.paper_person_index
    WHERE term IN (SELECT t.term FROM pg_temp.paper_terms AS t WHERE t.term <> '')
    GROUP BY term, qid
),

counted AS (
    SELECT
        b.term, b.name_parts, p.*,
        CASE
            WHEN EXISTS (SELECT FROM osmq_data.wikidata_link_counts) THEN coalesce(k.links, 0)
            ELSE cardinality(p.wikipedias)
        END AS link_count
    FROM term_persons AS b
    INNER JOIN osmq_data.wikidata_persons AS p USING (qid)
    LEFT JOIN osmq_data.wikidata_link_counts AS k USING (qid)
)

SELECT * FROM (
    SELECT
        term, name_parts, qid, link_count, occupations, born_in, died_in, buried_in, educated_at, worked_in,
        row_number() OVER (PARTITION BY term ORDER BY link_count DESC, qid ASC) AS rank
    FROM counted
) AS ranked
WHERE rank <= 50;
ANALYZE pg_temp.paper_candidates;

CREATE TEMPORARY TABLE paper_towns ON COMMIT DROP AS
SELECT l.qid, st_point(l.lon, l.lat, 4326) AS geom, count(*) AS birth_count
FROM (SELECT unnest(born_in) AS qid FROM osmq_data.wikidata_persons) AS b
INNER JOIN osmq_data.wikidata_places AS l USING (qid)
GROUP BY l.qid;
CREATE INDEX ON pg_temp.paper_towns USING gist (geom);

-- A street's chain starts at its own item, else at the map's boundaries, else at the town within 12 km with the most births.
CREATE TEMPORARY TABLE paper_streets ON COMMIT DROP AS
SELECT
    t.street_id, t.term, s.fold,
    coalesce(s.own_qid, 0) || coalesce(
        osmq_internal.get_containment_chain((SELECT located_in FROM osmq_data.wikidata_places WHERE qid = s.own_qid)),
        nullif(trim_array(s.area_qids, least(cardinality(s.area_qids), 1))
            || osmq_internal.get_containment_chain(s.area_qids[cardinality(s.area_qids)]), '{}'),
        osmq_internal.get_containment_chain((
            SELECT w.qid FROM pg_temp.paper_towns AS w
            WHERE w.geom && osmq.box_around(st_point(s.lon, s.lat, 4326), 12000)
            ORDER BY w.birth_count DESC, w.qid ASC
            LIMIT 1
        ))
    ) AS chain
FROM pg_temp.paper_terms AS t
INNER JOIN osmq_data.streets AS s USING (street_id)
WHERE t.term IN (SELECT c.term FROM pg_temp.paper_candidates AS c);
ANALYZE pg_temp.paper_streets;

CREATE TEMPORARY TABLE paper_features ON COMMIT DROP AS
WITH person_places AS (
    SELECT DISTINCT c.qid, r.relation, unnest(r.places) AS place
    FROM pg_temp.paper_candidates AS c
    CROSS JOIN LATERAL (
        VALUES (1, c.born_in), (2, c.died_in), (3, c.buried_in), (4, c.educated_at), (5, c.worked_in)
    ) AS r (relation, places)
),

chains AS MATERIALIZED (
    SELECT place, osmq_internal.get_containment_chain(place) AS chain FROM (SELECT DISTINCT place FROM person_places) AS p
),

scores AS (
    SELECT s.street_id, c.qid, t.relation, osmq.containment(s.chain, h.chain) AS score
    FROM pg_temp.paper_streets AS s
    INNER JOIN pg_temp.paper_candidates AS c USING (term)
    INNER JOIN person_places AS t USING (qid)
    INNER JOIN chains AS h USING (place)
    WHERE s.chain && h.chain
),

spatial AS (
    SELECT
        street_id, qid,
        max(score) FILTER (WHERE relation = 1) AS born,
        max(score) FILTER (WHERE relation = 2) AS died,
        max(score) FILTER (WHERE relation = 3) AS buried,
        max(score) FILTER (WHERE relation = 4) AS educated,
        max(score) FILTER (WHERE relation = 5) AS worked
    FROM scores
    GROUP BY street_id, qid
)

SELECT
    s.street_id, c.qid, s.fold, c.rank,
    c.link_count,
    'full' = any(c.name_parts) AS full_name, 'first' = any(c.name_parts) AS first_name, 'last' = any(c.name_parts) AS last_name,
    'alias' = any(c.name_parts) AS alias,
    coalesce(x.born, 0) AS born, coalesce(x.died, 0) AS died, coalesce(x.buried, 0) AS buried,
    coalesce(x.educated, 0) AS educated, coalesce(x.worked, 0) AS worked,
    array(
        SELECT (o = any(c.occupations))::integer
        FROM unnest(ARRAY[
            82955, 36180, 1622272, 49757, 4964182, 1028181, 1930187, 36834, 169470, 214917, 1234713, 6625963, 333634,
            81096, 37226, 205375, 185351, 39631, 482980, 131524
        ]) AS o
    ) AS occupations
FROM pg_temp.paper_streets AS s
INNER JOIN pg_temp.paper_candidates AS c USING (term)
LEFT JOIN spatial AS x USING (street_id, qid);
