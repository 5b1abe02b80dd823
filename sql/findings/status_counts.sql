-- needs: findings

-- The status of every finding, for counts. It reads reviews only for the findings near one, so its cost grows with
-- the number of reviews, whereas that of osmq.findings grows with the number of findings.
CREATE VIEW osmq_internal.finding_statuses AS
WITH near AS (SELECT DISTINCT finding_id FROM osmq_internal.findings_near_reviews)

SELECT
    f.kind, f.stage,
    CASE
        WHEN near.finding_id IS NOT NULL
            THEN (SELECT r.status FROM osmq_internal.reviewed_findings AS r WHERE r.finding_id = f.finding_id)
        ELSE osmq_internal.get_finding_status(f.state, NULL, f.evidence)
    END AS status
FROM osmq_data.findings AS f
LEFT JOIN near USING (finding_id)
WHERE NOT f.is_private OR (SELECT osmq_internal.can_read_private_data());
