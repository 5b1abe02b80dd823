-- Replaces the scores of one deployment's staged reports. store_ask_ranks then ranks them.
CREATE TEMPORARY TABLE predictions AS SELECT * FROM pg_temp.new_report_predictions;
ANALYZE pg_temp.predictions (report_id);

SELECT osmq_internal.add_report_totals(array(SELECT report_id FROM pg_temp.predictions), -1);

DELETE FROM osmq_data.report_scores WHERE report_id = any(array(SELECT p.report_id FROM pg_temp.predictions AS p));

WITH scores AS NOT MATERIALIZED (
    SELECT
        p.report_id, p.probability, v.verdict, p.basis, p.reasons, t.urgency, i.incident_id, f.duplicate_of,
        f.geom IS NOT NULL AS is_placed, i.first_report_id = p.report_id AS starts_incident,
        osmq_internal.compute_report_priority(
            t.urgency, (SELECT osmq.setting('reports.min_urgency')), v.verdict, p.basis, p.probability
        ) AS priority
    FROM pg_temp.predictions AS p
    INNER JOIN osmq_data.report_features AS f USING (report_id)
    INNER JOIN osmq_data.report_texts AS t USING (report_id)
    INNER JOIN osmq_data.report_incidents AS i USING (report_id)
    INNER JOIN osmq_internal.report_verdicts AS v USING (report_id)
),

-- A report in an unknown language gets at least the median priority, which is estimated from a hash sample.
median AS (
    SELECT coalesce(percentile_disc(0.5) WITHIN GROUP (ORDER BY priority), 0.5) AS priority
    FROM (
        SELECT priority FROM scores
        WHERE report_id = any(array(SELECT p.report_id FROM pg_temp.predictions AS p ORDER BY p.report_id LIMIT 1000))
        UNION ALL
        (
            SELECT priority FROM osmq_data.report_scores
            WHERE deployment = %(deployment)s
            ORDER BY model_version DESC, report_id DESC
            LIMIT 1000
        )
    ) AS sample
    WHERE priority < 1
)

INSERT INTO osmq_data.report_scores (
    report_id, probability, verdict, basis, reasons, urgency, incident_id, duplicate_of, is_placed, starts_incident,
    priority, deployment, model_version
)
SELECT
    s.report_id, s.probability, s.verdict, s.basis, s.reasons, s.urgency, s.incident_id, s.duplicate_of, s.is_placed,
    s.starts_incident,
    greatest(
        s.priority,
        CASE WHEN s.basis = 'unknown_language' AND s.verdict IS NULL THEN (SELECT m.priority FROM median AS m) + 1e-6 END
    ) AS priority,
    d.deployment, d.model_version
FROM scores AS s
INNER JOIN osmq_data.report_deployments AS d ON d.deployment = %(deployment)s;

SELECT osmq_internal.add_report_totals(array(SELECT report_id FROM pg_temp.predictions), 1);

DROP TABLE pg_temp.predictions;
