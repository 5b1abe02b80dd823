-- Replaces the person index with the staged profiles and keys.
DELETE FROM osmq_data.person_profiles;
DELETE FROM osmq_data.person_keys;
SELECT osmq_internal.merge_staged_rows('osmq_data.person_profiles');

-- A key keeps only its top persons, so the cost of a lookup is independent of the number of persons. person_count
-- covers only well-known persons, so that a filtered file and the full dump give the same feature.
INSERT INTO osmq_data.person_keys (key, coarse_cell_id, person_count, qids, name_parts)
SELECT
    key, 0, count(*) FILTER (WHERE sitelink_count >= 8),
    (array_agg(qid ORDER BY prior DESC, qid ASC))[1:8],
    (array_agg(name_part ORDER BY prior DESC, qid ASC))[1:8]
FROM pg_temp.new_person_key
GROUP BY key;

ANALYZE osmq_data.person_keys;

-- The persons beyond the worldwide limit are indexed in the cells near their places.
INSERT INTO osmq_data.person_keys (key, coarse_cell_id, person_count, qids, name_parts)
SELECT
    key, coarse_cell_id, max(person_count),
    (array_agg(qid ORDER BY prior DESC, qid ASC))[1:4],
    (array_agg(name_part ORDER BY prior DESC, qid ASC))[1:4]
FROM (
    SELECT n.key, n.qid, n.name_part, n.prior, k.person_count, unnest(n.coarse_cell_ids) AS coarse_cell_id
    FROM pg_temp.new_person_key AS n
    INNER JOIN osmq_data.person_keys AS k ON k.key = n.key AND cardinality(k.qids) = 8 AND n.qid <> all(k.qids)
    WHERE left(n.key, 1) <> %(phonetic_key_prefix)s
) AS overflow
GROUP BY key, coarse_cell_id;

ANALYZE osmq_data.person_profiles, osmq_data.person_keys;
