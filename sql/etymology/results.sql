-- needs: labels, features, occupations
-- noqa: disable=ST05,ST11,AM06

CALL osmq_internal.declare_setting(
    'etymology.min_probability', 0.65, 0, 1, 'A street is linked to its best candidate at this probability or more.'
);

-- Returns a person's label with their years, as in "Karl Marx (1818–1883)".
CREATE FUNCTION osmq_internal.format_person(label text, birth_year integer, death_year integer) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN label || CASE
    WHEN death_year IS NOT NULL THEN ' (' || coalesce(birth_year::text, '?') || '–' || death_year::text || ')'
    ELSE coalesce(' (born ' || birth_year::text || ')', '')
END;

CREATE OR REPLACE VIEW osmq.street_persons AS
SELECT
    s.street_id,
    s.name,
    'Q' || p.qid AS qid,
    p.label,
    k.probability,
    p.birth_year,
    p.death_year,
    CASE
        WHEN s.tag IS NULL THEN 'untagged'
        WHEN k.qids && s.tagged_qids THEN 'agrees'
        WHEN
            EXISTS (SELECT FROM osmq_data.wikidata_persons AS t WHERE t.qid = any(s.tagged_qids))
            OR EXISTS (SELECT FROM osmq_data.wikidata_places AS t WHERE t.qid = any(s.tagged_qids))
            THEN 'differs'
        ELSE 'unresolved'
    END AS tag_status,
    s.tag,
    s.way_ids,
    jsonb_strip_nulls(jsonb_build_object(
        'language', c.language,
        'source', coalesce(nullif(c.source_key, 'name'), CASE WHEN k.rank IS NULL THEN 'wikidata' END),
        'match', CASE
            WHEN k.rank IS NULL THEN 'statement'
            WHEN c.numeral_match = 1 THEN 'name and numeral'
            WHEN c.first_word_match >= 2 THEN 'full name'
            WHEN c.initials_match > 0 THEN 'initials and surname'
            WHEN c.name_part IN ('mononym', 'given_name') THEN 'single name'
            WHEN c.name_part = 'territory' THEN 'territorial title'
            ELSE 'surname'
        END,
        'declined', c.is_inflected,
        'same_spelling', c.last_word_match = 2,
        'title_fits', CASE WHEN c.title_match <> 0 THEN c.title_match > 0 END,
        'also_a_word_or_place', osmq_internal.is_ambiguous_word(c.word_count, c.word_class),
        'sitelinks', c.sitelink_count,
        'born_km', round(c.born_km),
        'died_km', round(c.died_km),
        'nearest_km', round(c.nearest_km),
        'rivals', (
            SELECT jsonb_agg(jsonb_build_object('qid', 'Q' || r.qid, 'label', o.label) ORDER BY r.rank)
            FROM osmq_data.street_candidates AS r
            INNER JOIN osmq_data.wikidata_persons AS o USING (qid)
            WHERE r.street_id = s.street_id AND r.part_index = c.part_index AND r.qid <> all(k.qids)
        )
    )) AS evidence,
    s.geom,
    'Q' || array_to_string(k.qids, ';Q') AS qids
FROM osmq_data.street_links AS k
INNER JOIN osmq_data.streets AS s USING (street_id)
LEFT JOIN osmq_data.street_candidates AS c USING (street_id, rank)
INNER JOIN osmq_data.wikidata_persons AS p ON p.qid = k.qids[1]
WHERE k.is_accepted;

CALL osmq_internal.comment_on_view(
    'osmq.street_persons',
    'Streets and the persons they are probably named after. A street''s name:etymology:wikidata is not an input.',
    'street_id', 'The lowest id among its ways. A street is the ways of one name within 400 m of each other.',
    'name', 'The name of the street.',
    'qid', 'The Wikidata id of the person, or of the first of several.',
    'label', 'The name of that person.',
    'probability', 'The probability that the street is named after the persons in qids.',
    'birth_year', 'Negative before the common era; NULL unless Wikidata gives it to the year.',
    'death_year', 'As birth_year.',
    'tag_status', 'untagged, agrees, differs, or unresolved where the tagged id is not among the loaded items.',
    'tag', 'The most frequent value of name:etymology:wikidata on its ways.',
    'way_ids', 'Its ways.',
    'evidence', 'How the name matches, how near the person lived, and the other candidates (rivals).',
    'geom', 'The lines of its ways.',
    'qids', 'The ids of all its persons, separated by semicolons as in the tag.'
);
CALL osmq_internal.grant_analyst_select('osmq.street_persons');

CREATE OR REPLACE VIEW osmq.street_namesakes AS
SELECT
    n.street_id,
    s.name,
    'Q' || p.qid AS qid,
    p.label,
    n.source,
    osmq_internal.get_sex_name(p.sex) AS sex,
    array(
        SELECT DISTINCT coalesce(f.field, 'other')
        FROM unnest(p.occupations) AS o (occupation)
        LEFT JOIN osmq_internal.occupation_fields AS f USING (occupation)
        ORDER BY 1
    ) AS fields,
    array(
        SELECT coalesce(t.label, f.name, 'Q' || o.occupation)
        FROM unnest(p.occupations) AS o (occupation)
        LEFT JOIN osmq_data.wikidata_terms AS t ON t.qid = o.occupation
        LEFT JOIN osmq_internal.occupation_fields AS f USING (occupation)
    ) AS occupations,
    p.birth_century::integer AS century
FROM (
    SELECT street_id, unnest(qids) AS qid, source FROM osmq_data.street_labels
    UNION ALL
    SELECT k.street_id, unnest(k.qids) AS qid, 'model' AS source
    FROM osmq_data.street_links AS k
    WHERE
        k.is_accepted
        AND NOT EXISTS (SELECT FROM osmq_data.street_labels AS l WHERE l.street_id = k.street_id AND l.qids <> '{}')
) AS n
INNER JOIN osmq_data.streets AS s USING (street_id)
INNER JOIN osmq_data.wikidata_persons AS p USING (qid);

CALL osmq_internal.comment_on_view(
    'osmq.street_namesakes', 'One row per street and person it honours: as reviewed, tagged or, failing those, linked.',
    'street_id', 'The street.',
    'name', 'Its name.',
    'qid', 'The Wikidata id of the person.',
    'label', 'The name of the person.',
    'source', 'review, tag, wikidata or model.',
    'sex', 'female, male, other or unknown.',
    'fields', 'The fields of their occupations, such as music or politics.',
    'occupations', 'Their occupations; an id where its label is not loaded.',
    'century', 'The century of their birth: 19 is 1801 to 1900.'
);
CALL osmq_internal.grant_analyst_select('osmq.street_namesakes');

CREATE OR REPLACE VIEW osmq.honoured AS
WITH namesakes AS MATERIALIZED (SELECT * FROM osmq.street_namesakes)

SELECT
    g.grouping,
    g.value,
    count(DISTINCT n.street_id) AS streets,
    count(DISTINCT n.qid) AS persons,
    count(DISTINCT n.street_id) / (SELECT count(DISTINCT street_id) FROM namesakes)::real AS share
FROM namesakes AS n
CROSS JOIN LATERAL (
    VALUES ('sex', n.sex), ('century', coalesce(n.century::text, 'unknown'))
    UNION ALL
    SELECT 'field', unnest(coalesce(nullif(n.fields, '{}'), '{unknown}'))
    UNION ALL
    SELECT 'occupation', unnest(coalesce(nullif(n.occupations, '{}'), '{unknown}'))
) AS g (grouping, value)
GROUP BY g.grouping, g.value;

CALL osmq_internal.comment_on_view(
    'osmq.honoured', 'Whom the streets honour, by sex, occupation, field of occupation and century of birth.',
    'grouping', 'sex, occupation, field or century.',
    'value', 'The group.',
    'streets', 'The streets named after somebody in it.',
    'persons', 'The distinct persons.',
    'share', 'The fraction of all streets with a known person. One person may have several occupations.'
);
CALL osmq_internal.grant_analyst_select('osmq.honoured');
