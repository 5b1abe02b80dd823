-- Stores the staged Wikidata records. If an item is in several batches, the last one applies.
CREATE TEMPORARY TABLE loaded_items AS
WITH staged AS (
    SELECT qid, batch FROM pg_temp.new_wikidata_persons
    UNION ALL
    SELECT qid, batch FROM pg_temp.new_wikidata_places
    UNION ALL
    SELECT qid, batch FROM pg_temp.new_wikidata_streets
    UNION ALL
    SELECT qid, batch FROM pg_temp.new_wikidata_terms
    UNION ALL
    SELECT qid, batch FROM pg_temp.new_wikidata_redirects
)

SELECT qid, max(batch) AS batch FROM staged
GROUP BY qid;
ANALYZE pg_temp.loaded_items;

SELECT osmq_internal.replace_wikidata_items(t.name) FROM unnest(%(tables)s::text[]) AS t (name);
DROP TABLE pg_temp.loaded_items;

-- Points each chain of redirects at its last target.
WITH RECURSIVE chains (qid, path) AS (
    SELECT qid, ARRAY[qid, target_qid] FROM osmq_data.wikidata_redirects
    UNION ALL
    SELECT c.qid, c.path || r.target_qid
    FROM chains AS c
    INNER JOIN osmq_data.wikidata_redirects AS r ON r.qid = c.path[cardinality(c.path)] AND r.target_qid <> all(c.path)
),

longest_chains AS (
    SELECT qid, max(path) AS path FROM chains
    WHERE cardinality(path) > 2
    GROUP BY qid
)

UPDATE osmq_data.wikidata_redirects AS r
SET target_qid = c.path[cardinality(c.path)]
FROM longest_chains AS c
WHERE c.qid = r.qid;

-- Resolves the redirected ids in stored statements. The first condition skips the scan if there are no redirects.
UPDATE osmq_data.wikidata_persons AS p
SET
    given_names = osmq_internal.resolve_redirects(p.given_names),
    family_names = osmq_internal.resolve_redirects(p.family_names),
    occupations = osmq_internal.resolve_redirects(p.occupations),
    born_in = osmq_internal.resolve_redirects(p.born_in),
    died_in = osmq_internal.resolve_redirects(p.died_in),
    buried_in = osmq_internal.resolve_redirects(p.buried_in),
    educated_at = osmq_internal.resolve_redirects(p.educated_at),
    worked_in = osmq_internal.resolve_redirects(p.worked_in)
WHERE EXISTS (SELECT FROM osmq_data.wikidata_redirects) AND EXISTS (
    SELECT FROM osmq_data.wikidata_redirects AS r
    WHERE r.qid = any(
        p.given_names || p.family_names || p.occupations
        || p.born_in || p.died_in || p.buried_in || p.educated_at || p.worked_in
    )
);

UPDATE osmq_data.wikidata_streets AS s
SET named_after = osmq_internal.resolve_redirects(s.named_after)
WHERE EXISTS (
    SELECT FROM osmq_data.wikidata_redirects AS r
    WHERE r.qid = any(s.named_after)
);

UPDATE osmq_data.wikidata_places AS l
SET located_in = r.target_qid
FROM osmq_data.wikidata_redirects AS r
WHERE r.qid = l.located_in;

SELECT osmq_internal.mark_changed('wikidata');
SELECT osmq_internal.delete_example_items() AS deleted_example_count;
