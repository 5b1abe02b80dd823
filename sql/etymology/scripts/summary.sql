-- The count of links, the causes for which streets have none, and what to load.
WITH causes AS (
    SELECT
        count(*) AS street_count,
        count(*) FILTER (WHERE k.is_accepted) AS link_count,
        count(*) FILTER (WHERE k.is_accepted AND s.tag IS NULL) AS untagged_count,
        count(*) FILTER (WHERE k.street_id IS NULL) AS unmatched_count,
        count(*) FILTER (WHERE NOT k.is_accepted) AS uncertain_count,
        count(*) FILTER (WHERE k.street_id IS NULL AND s.name !~ '[A-Za-z\u0370-\u04ff]') AS other_script_count
    FROM osmq_data.streets AS s
    LEFT JOIN osmq_data.street_links AS k USING (street_id)
),

best_rejected AS (
    SELECT format('; the best is %s to %s, at %s', s.name, p.label, trunc(k.probability::numeric, 2)) AS clause
    FROM osmq_data.street_links AS k
    INNER JOIN osmq_data.streets AS s USING (street_id)
    INNER JOIN osmq_data.wikidata_persons AS p ON p.qid = k.qids[1]
    WHERE NOT k.is_accepted AND k.probability < osmq.setting('etymology.min_probability')
    ORDER BY k.probability DESC, s.street_id ASC
    LIMIT 1
),

tagged AS (
    SELECT
        count(*) AS id_count,
        count(*) FILTER (
            WHERE NOT EXISTS (SELECT FROM osmq_data.wikidata_persons AS p WHERE p.qid = t.qid)
            AND NOT EXISTS (SELECT FROM osmq_data.wikidata_places AS p WHERE p.qid = t.qid)
        ) AS unresolved_count
    FROM (SELECT DISTINCT unnest(tagged_qids) AS qid FROM osmq_data.streets) AS t
)

SELECT l.line
FROM causes AS c
CROSS JOIN tagged AS t
CROSS JOIN LATERAL (SELECT 'FM999,999,990' AS digits, c.link_count <= c.street_count / 20.0 AS has_few_links) AS f
CROSS JOIN LATERAL (
    VALUES
    (1, TRUE, format(
        '%s of %s streets linked to a person; %s of those are not tagged yet',
        to_char(c.link_count, f.digits), to_char(c.street_count, f.digits), to_char(c.untagged_count, f.digits)
    )),
    (2, c.street_count = 0, 'The map has no named street or square.'),
    (3, f.has_few_links AND c.unmatched_count > 0, format(
        'Names that match none of the %s loaded persons: %s',
        to_char((SELECT count(*) FROM osmq_data.wikidata_persons), f.digits), to_char(c.unmatched_count, f.digits)
    )),
    (4, c.other_script_count > c.street_count / 20.0, format(
        'Names in a script that is read only through a tag such as name:en: %s', to_char(c.other_script_count, f.digits)
    )),
    (5, f.has_few_links AND c.uncertain_count > 0, format(
        'Matches below etymology.min_probability (%s) or dismissed: %s%s', osmq.setting('etymology.min_probability'),
        to_char(c.uncertain_count, f.digits), (SELECT b.clause FROM best_rejected AS b)
    )),
    (6, t.unresolved_count > t.id_count / 2 OR (f.has_few_links AND t.unresolved_count > 0), format(
        'Tagged ids that are no loaded person or place: %s of %s',
        to_char(t.unresolved_count, f.digits), to_char(t.id_count, f.digits)
    )),
    (
        7, c.street_count > 0 AND (f.has_few_links OR t.unresolved_count > t.id_count / 2),
        'To load local persons and tagged ids: osmq ingest wikidata --online --contact ADDRESS, or the full dump'
    )
) AS l (position, is_shown, line)
WHERE l.is_shown
ORDER BY l.position;
