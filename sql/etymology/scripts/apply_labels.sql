-- Wikidata's "named after" replaces the model's link. Its probability is assumed, and reviews adjust it in findings.
INSERT INTO osmq_data.street_links AS k (street_id, rank, qids, probability, is_accepted)
SELECT l.street_id, NULL AS rank, l.qids, 0.95 AS probability, TRUE AS is_accepted
FROM osmq_data.street_labels AS l
WHERE
    l.source = 'wikidata'
    AND l.qids <@ array(SELECT p.qid FROM osmq_data.wikidata_persons AS p WHERE p.qid = any(l.qids))
ON CONFLICT (street_id) DO UPDATE
    SET rank = NULL, qids = excluded.qids, probability = excluded.probability, is_accepted = TRUE
    WHERE k.rank IS NOT NULL;

ANALYZE osmq_data.street_links;

-- A review overrides the threshold: confirmed persons are linked, and dismissed or corrected ones are not.
UPDATE osmq_data.street_links AS k
SET is_accepted = k.qids <@ l.qids AND NOT k.qids && l.rejected_qids
FROM osmq_data.street_labels AS l
WHERE l.street_id = k.street_id AND (k.qids && l.rejected_qids OR (l.source = 'review' AND l.qids <> '{}'));
