CALL osmq_internal.declare_setting(
    'reports.threshold', 0.5, 0, 1, 'The probability from which a report without a verdict counts as credible.'
);

CALL osmq_internal.declare_setting(
    'reports.min_urgency', 0.5, 0, 1, 'The urgency from which a report precedes all others, whatever its credibility.'
);

CREATE FUNCTION osmq_internal.is_credible(verdict boolean, basis text, probability real, threshold float8)
RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(verdict, CASE WHEN basis = 'verdicts' THEN probability >= threshold END);

CREATE VIEW osmq_internal.latest_report_labels AS
SELECT DISTINCT ON (report_id) report_id, credible FROM osmq_data.report_labels
ORDER BY report_id ASC, label_id DESC;

-- A stored label takes precedence over the file's column. A WITH clause would hide the primary key from the planner.
CREATE VIEW osmq_internal.report_verdicts AS
SELECT r.*, coalesce(l.credible, r.file_verdict) AS verdict
FROM osmq_data.reports AS r
LEFT JOIN osmq_internal.latest_report_labels AS l USING (report_id);

-- Returns at most max_rows labelled reports: the latest stored labels, then a hash sample of the file's verdicts.
CREATE FUNCTION osmq_internal.list_labeled_reports(deployment_name text, max_rows integer)
RETURNS TABLE (report_id bigint)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT report_id
    FROM (
        SELECT l.report_id, l.label_id
        FROM osmq_data.report_labels AS l
        INNER JOIN osmq_data.reports AS r USING (report_id)
        WHERE r.deployment = deployment_name
        UNION ALL
        (
            SELECT report_id, 0 AS label_id FROM osmq_data.reports
            WHERE deployment = deployment_name AND file_verdict IS NOT NULL
            ORDER BY report_id
            LIMIT max_rows
        )
    ) AS labeled
    GROUP BY report_id
    ORDER BY max(label_id) DESC, report_id ASC
    LIMIT max_rows;
END;

-- The CLI reads this view, because importing the table's declaration would load SQLAlchemy.
CREATE VIEW osmq_internal.report_deployment_names AS
SELECT deployment FROM osmq_data.report_deployments
ORDER BY deployment;
