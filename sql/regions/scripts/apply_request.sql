-- Stores the collecting database's settings, reviews and findings in a region's database.
UPDATE osmq_data.settings AS s SET value = n.value
FROM pg_temp.received_rows AS r, jsonb_populate_recordset(NULL::osmq_data.settings, r.content) AS n
WHERE r.table_name = 'settings' AND s.name = n.name AND s.value IS DISTINCT FROM n.value
    -- The default must not replace a stricter privacy threshold that was set in the region.
    AND (s.name = 'traces.min_public_traces' AND n.value IS NULL AND s.value > s.default_value) IS NOT TRUE;

INSERT INTO osmq_data.reviews (
    finding_id, stage, kind, members, name, tag_key, judged_value, suggested_value, pattern, model_confidence,
    is_private, shape, verdict, note, reviewer, corrected_value, reviewed_at
)
SELECT
    n.finding_id, n.stage, n.kind, n.members, n.name, n.tag_key, n.judged_value, n.suggested_value, n.pattern,
    n.model_confidence, n.is_private, n.shape, n.verdict, n.note, n.reviewer, n.corrected_value, n.reviewed_at
FROM pg_temp.received_rows AS r, jsonb_populate_recordset(NULL::osmq_data.reviews, r.content) AS n
WHERE
    r.table_name = 'reviews' AND NOT EXISTS (
        SELECT FROM osmq_data.reviews AS v
        WHERE
            v.finding_id = n.finding_id AND v.reviewed_at = n.reviewed_at
            AND (v.verdict, v.note, v.corrected_value) IS NOT DISTINCT FROM (n.verdict, n.note, n.corrected_value)
    )
ORDER BY r.row_id;

SELECT osmq_internal.restore_findings();
