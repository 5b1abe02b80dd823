-- Deletes what is left of removed reports, apart from the tables that are keyed by report_id.
CREATE TEMPORARY TABLE removed_ids AS SELECT unnest(%(report_ids)s::bigint[]) AS report_id;

DELETE FROM osmq_data.report_labels AS l USING pg_temp.removed_ids AS r WHERE l.report_id = r.report_id;

WITH deleted AS (
    DELETE FROM osmq_data.findings AS f USING pg_temp.removed_ids AS r
    WHERE f.stage = 'reports' AND (f.evidence ->> 'report_id')::bigint = r.report_id
    RETURNING f.finding_id
)

UPDATE osmq_data.reviews AS r SET is_private = TRUE
FROM deleted AS d
WHERE r.finding_id = d.finding_id;

DROP TABLE pg_temp.removed_ids;

DELETE FROM osmq_data.report_deployments AS d
WHERE NOT EXISTS (
    SELECT 1 FROM osmq_data.reports AS r
    WHERE r.deployment = d.deployment
);

-- The models hold hashes of the reports' words.
DELETE FROM osmq_data.models WHERE stage = 'reports';

-- Without totals, the next refresh processes every report.
DELETE FROM osmq_data.report_totals;

SELECT osmq_internal.mark_changed('reports');
