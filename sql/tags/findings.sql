-- needs: proposals

CALL osmq_internal.declare_kind(
    'missing_category', 'tags',
    'An object has a name or other details, but no tag that says what it is, so maps and searches pass it over.',
    'Check what is there, and add the suggested tag if it fits. osmq.tag_suggestions has the next best.'
);
CALL osmq_internal.declare_kind(
    'misspelt_tag', 'tags', 'A rare tag is nearly a common one. Programs that read the map know only the common one.',
    'Use the common spelling, unless the OSM wiki gives the rare one a meaning of its own.'
);
CALL osmq_internal.declare_setting(
    'tags.min_confidence', 0.7, 0, 1, 'A missing category is a finding when a suggestion with evidence scores this much.'
);
CALL osmq_internal.declare_setting(
    'tags.training_objects', 24000, 2000, 500000, 'About how many objects the model learns from, at most.'
);

CREATE VIEW osmq_internal.tag_errors AS
-- A corrected value applies to every object with the same misspelling.
WITH corrections AS (
    SELECT judged_value, mode() WITHIN GROUP (ORDER BY corrected_value) AS corrected_value
    FROM osmq_internal.current_reviews
    WHERE kind = 'misspelt_tag' AND verdict = 'confirmed'
    GROUP BY judged_value
)

SELECT
    'missing_category' AS kind,
    p.object_key,
    NULL AS old_key,
    NULL AS old_value,
    p.category AS new_tag,
    p.confidence,
    'No tag says what it is. ' || CASE
        WHEN p.evidence_type = 'neighbor' THEN format('It connects %s end to end, and both are %s.', p.term, p.category)
        ELSE format(
            'It has %s, and %s of the %s %s here that do are %s.',
            CASE
                WHEN p.evidence_type = 'name' THEN format('"%s" in its name', p.term)
                WHEN p.term LIKE '%=%' THEN p.term
                ELSE 'the key ' || p.term
            END,
            to_char(p.support_count, 'FM999,999,990'), to_char(p.object_count, 'FM999,999,990'),
            CASE o.dimension WHEN 1 THEN 'lines' ELSE 'points and areas' END, p.category
        )
    END AS reason,
    jsonb_build_object(
        'suggestions', s.tags[1:3], 'scores', s.scores[1:3],
        'type', p.evidence_type, 'term', p.term, 'support_count', p.support_count, 'object_count', p.object_count
    ) AS evidence,
    concat_ws(' ', p.category, p.evidence_type, CASE WHEN p.evidence_type <> 'neighbor' THEN p.term END) AS pattern
FROM osmq_data.tag_proposals AS p
INNER JOIN osmq_data.tag_scores AS s USING (object_key)
INNER JOIN osmq_data.tag_objects AS o USING (object_key)
UNION ALL
-- A training label is not scored, and stays a finding until the map has it.
SELECT
    'missing_category' AS kind, object_key, NULL AS old_key, NULL AS old_value, categories[1] AS new_tag, 1 AS confidence,
    format('No tag says what it is. A reviewer confirmed that it is %s.', categories[1]) AS reason,
    '{"type": "review"}' AS evidence, '' AS pattern
FROM osmq_internal.tag_review_labels
UNION ALL
SELECT
    'misspelt_tag' AS kind,
    m.object_key,
    m.key AS old_key,
    m.value AS old_value,
    coalesce(r.corrected_value, m.common_key || '=' || m.common_value) AS new_tag,
    m.confidence,
    format(
        'Tagged %s=%s, which occurs %s here. ', m.key, m.value, CASE m.usage_count WHEN 1 THEN 'once' ELSE m.usage_count || ' times' END
    ) || coalesce('A reviewer corrected this tag to ' || r.corrected_value || '.', format(
        'It differs %s from %s=%s, which %s.',
        CASE m.typo_count WHEN 0 THEN 'only in case or separators' WHEN 1 THEN 'by one typo' ELSE 'by two typos' END,
        m.common_key, m.common_value,
        CASE
            WHEN m.common_usage_count > m.usage_count THEN 'occurs ' || to_char(m.common_usage_count, 'FM999,999,990') || ' times'
            ELSE 'is in the iD editor''s tagging schema'
        END
    )) AS reason,
    jsonb_build_object(
        'key', m.key, 'uses', m.usage_count, 'common_uses', m.common_usage_count,
        'type', CASE m.typo_count WHEN 0 THEN 'case' ELSE 'typo' END
    ) AS evidence,
    m.key || '=' || m.value AS pattern
FROM osmq_data.tag_misspellings AS m
LEFT JOIN corrections AS r ON r.judged_value = m.key || '=' || m.value;

-- A correction can change the key, so there is no tag_key, and both values are whole tags.
CREATE VIEW osmq_internal.tags_findings AS
SELECT
    f.kind,
    s.osm_type || '/' || s.osm_id AS subject,
    ARRAY[s.osm_type || '/' || s.osm_id] AS members,
    s.osm_type,
    s.osm_id,
    s.tags ->> 'name' AS name,
    f.old_key || '=' || f.old_value AS current_value,
    f.new_tag AS suggested_value,
    f.confidence,
    f.reason,
    f.evidence,
    s.geom AS shape,
    to_jsonb(array_remove(ARRAY[
        CASE
            WHEN s.tags ->> n.key IS DISTINCT FROM n.value
                THEN osmq_internal.build_edit(s.osm_type, s.osm_id, n.key, s.tags ->> n.key, n.value)
        END,
        CASE WHEN f.old_key <> n.key THEN osmq_internal.build_edit(s.osm_type, s.osm_id, f.old_key, f.old_value, NULL) END
    ], NULL)) AS edits,
    osmq_internal.estimate_impact(s.tags || jsonb_build_object(n.key, n.value))
    * CASE WHEN n.key = any(osmq_internal.get_primary_keys()) THEN 1 ELSE 0.5 END AS impact,
    f.pattern
FROM
    osmq_internal.tag_errors AS f,
    LATERAL (SELECT split_part(f.new_tag, '=', 1) AS key, substring(f.new_tag, '=(.*)') AS value) AS n,
    LATERAL (SELECT * FROM osmq_internal.get_tag_source(f.object_key) OFFSET 0) AS s  -- noqa: AM09, PRS
-- Correcting a key must not overwrite another value.
WHERE (f.old_key <> n.key AND s.tags ->> n.key <> n.value) IS NOT TRUE;

-- Any category fixes a missing one, not only the proposed one.
CREATE VIEW osmq_internal.tags_fixed AS
SELECT f.finding_id
FROM osmq_data.findings AS f, osmq_internal.get_object_tags(f.osm_type, f.osm_id) AS o (tags)
WHERE f.stage = 'tags' AND CASE f.kind
    WHEN 'missing_category' THEN EXISTS (SELECT FROM osmq.categories(o.tags))
    ELSE (f.evidence ->> 'key') || '=' || (o.tags ->> (f.evidence ->> 'key')) IS DISTINCT FROM f.current_value
END;
