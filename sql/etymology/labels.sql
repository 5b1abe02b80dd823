-- needs: streets

-- The persons that reviewers confirmed and dismissed for each street. After a street is renamed, a review applies only
-- if its person is the first candidate for the new name, as after a spelling correction.
CREATE VIEW osmq_internal.street_reviews AS
WITH reviews AS (
    SELECT member, name, judged_value, verdict, unnest(osmq_internal.parse_resolved_qids(suggested_value)) AS qid
    FROM osmq_internal.current_reviews
    WHERE stage = 'etymology'
)

SELECT
    s.street_id,
    array_agg(DISTINCT r.qid) FILTER (WHERE r.verdict = 'confirmed') AS confirmed_qids,
    array_agg(DISTINCT r.qid) FILTER (WHERE r.verdict = 'dismissed') AS dismissed_qids
FROM (SELECT street_id, name, tag, 'way/' || unnest(way_ids) AS member FROM osmq_data.streets) AS s
INNER JOIN reviews AS r ON r.member = s.member AND r.judged_value IS NOT DISTINCT FROM s.tag
WHERE
    r.name = s.name OR EXISTS (
        SELECT FROM osmq_data.street_candidates AS c
        WHERE c.street_id = s.street_id AND c.qid = r.qid AND c.rank = 1
    )
GROUP BY s.street_id;

-- A Wikidata street matches the map's street that links to it, or else one of the same name within 2 km. A
-- person in the tag wikidata is a frequent mistake for name:etymology:wikidata.
CREATE VIEW osmq_internal.wikidata_namesakes AS
SELECT DISTINCT ON (street_id) street_id, named_after
FROM (
    SELECT s.street_id, w.named_after, -1 AS distance_km
    FROM osmq_data.streets AS s
    INNER JOIN osmq_data.wikidata_streets AS w ON w.qid = s.own_qid
    UNION ALL
    SELECT s.street_id, ARRAY[p.qid] AS named_after, -1 AS distance_km
    FROM osmq_data.streets AS s
    INNER JOIN osmq_data.wikidata_persons AS p ON p.qid = s.own_qid
    UNION ALL
    SELECT s.street_id, w.named_after, osmq_internal.compute_distance_km(s.lon, s.lat, w.lon, w.lat) AS distance_km
    FROM osmq_data.streets AS s
    INNER JOIN (SELECT unnest(labels) AS name, named_after, lon, lat FROM osmq_data.wikidata_streets) AS w USING (name)
) AS matches
WHERE distance_km < 2 AND named_after <> '{}'
ORDER BY street_id, distance_km, named_after;

-- A review takes precedence over a tag, and a tag over Wikidata.
CREATE VIEW osmq_internal.street_labels AS
SELECT
    street_id,
    CASE
        WHEN r.confirmed_qids IS NOT NULL THEN 'review'
        WHEN s.tagged_qids <> '{}' THEN 'tag'
        WHEN w.named_after IS NOT NULL THEN 'wikidata'
        ELSE 'review'
    END AS source,
    coalesce(r.confirmed_qids, nullif(s.tagged_qids, '{}'), w.named_after, '{}') AS qids,
    coalesce(r.dismissed_qids, '{}') AS rejected_qids
FROM osmq_data.streets AS s
LEFT JOIN osmq_internal.street_reviews AS r USING (street_id)
LEFT JOIN osmq_internal.wikidata_namesakes AS w USING (street_id)
WHERE s.tagged_qids <> '{}' OR r.street_id IS NOT NULL OR w.street_id IS NOT NULL;

-- The training labels. A dismissal labels only the dismissed candidate. The parts of a name with several persons
-- have none, as mappers often tag an item for the pair instead.
CREATE VIEW osmq_internal.candidate_labels AS
SELECT c.street_id, c.rank, c.qid = any(l.qids) AS is_namesake
FROM osmq_data.street_labels AS l
INNER JOIN osmq_data.street_candidates AS c USING (street_id)
WHERE c.part_index = 0 AND (l.qids <> '{}' OR c.qid = any(l.rejected_qids));
