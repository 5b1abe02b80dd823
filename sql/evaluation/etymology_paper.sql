-- needs: etymology/labels
-- StreetToPerson, as published in "Linking Streets in OpenStreetMap to Persons in Wikidata".

-- Removes the street words from name. prefixes and suffixes are regular expression alternations.
CREATE FUNCTION osmq_internal.truncate_street_name(name text, prefixes text, suffixes text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN trim(regexp_replace(
    regexp_replace(replace(name, '-', ' '), '^((' || prefixes || ')[. ]+)+', '', 'i'), '(' || suffixes || ')\.?$', '', 'i'
));

-- If a person has no given or family name statement, the first or last word of the label substitutes for it.
CREATE VIEW osmq_internal.paper_person_index AS
SELECT p.qid, replace(n.term, '-', ' ') AS term, n.name_part
FROM osmq_data.wikidata_persons AS p
CROSS JOIN LATERAL (
    SELECT jsonb_object_keys(p.labels), 'full'
    UNION ALL
    SELECT jsonb_object_keys(p.aliases), 'alias'
    UNION ALL
    SELECT t.label, CASE WHEN t.qid = any(p.given_names) THEN 'first' ELSE 'last' END
    FROM osmq_data.wikidata_terms AS t
    WHERE t.qid = any(p.given_names || p.family_names)
    UNION ALL
    SELECT split_part(p.label, ' ', 1), 'first' WHERE p.given_names = '{}'
    UNION ALL
    SELECT split_part(split_part(p.label, ',', 1), ' ', -1), 'last' WHERE p.family_names = '{}'
) AS n (term, name_part);

-- Returns place and the places that contain it, smallest first.
CREATE FUNCTION osmq_internal.get_containment_chain(place bigint) RETURNS bigint[]
LANGUAGE sql STABLE STRICT
BEGIN ATOMIC
    WITH RECURSIVE ancestors (chain) AS (
        SELECT ARRAY[place]
        UNION ALL
        SELECT c.chain || l.located_in
        FROM ancestors AS c
        INNER JOIN osmq_data.wikidata_places AS l ON l.qid = c.chain[cardinality(c.chain)]
        WHERE l.located_in <> all(c.chain)
    )

    SELECT max(chain) FROM ancestors;
END;

CREATE OR REPLACE FUNCTION osmq.containment(street_chain bigint[], place_chain bigint[]) RETURNS real
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN (
    SELECT count(*) FILTER (WHERE ancestor = any(place_chain)) / greatest(count(*), 1)::real
    FROM unnest(street_chain) AS ancestor
);

COMMENT ON FUNCTION osmq.containment IS
'The fraction of a street''s chain of containing places that is also in a place''s chain, from 0 to 1.';

-- The labeled streets. Reviews are excluded: they cover only what the model proposed, and would bias its score upward.
CREATE VIEW osmq_internal.street_ground_truth AS
SELECT
    l.street_id,
    l.qids,
    exists(SELECT FROM osmq_data.wikidata_persons AS p WHERE p.qid = any(l.qids)) AS is_loaded_person,
    exists(SELECT FROM osmq_data.wikidata_places AS p WHERE p.qid = any(l.qids)) AS is_place
FROM osmq_data.street_labels AS l
INNER JOIN osmq_data.streets USING (street_id)
WHERE l.source <> 'review'
ORDER BY l.street_id;
