-- needs: labels

-- Returns the default sort key, highest first: 1 + urgency for an urgent report, and otherwise a value below 1.
-- Informativeness without verdicts is weaker evidence than credibility, so it counts half.
CREATE FUNCTION osmq_internal.compute_report_priority(
    urgency real, min_urgency float8, verdict boolean, basis text, probability real
) RETURNS real
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN urgency >= min_urgency THEN 1 + urgency
    WHEN verdict IS NOT NULL THEN 0.99 * verdict::int + 0.009 * coalesce(probability, 0.5)
    WHEN basis IN ('prior', 'unknown_language') THEN 0.01 + 0.49 * probability
    ELSE 0.01 + 0.98 * probability
END;

-- Adds the scores of the reports with the `ids` to report_totals if `factor` is 1, and subtracts them if it is -1.
CREATE FUNCTION osmq_internal.add_report_totals(ids bigint[], factor integer) RETURNS void
LANGUAGE sql AS $$
    INSERT INTO osmq_data.report_totals AS t
    SELECT
        deployment, model_version,
        factor * count(*) AS report_count,
        factor * count(*) FILTER (WHERE starts_incident) AS incident_count,
        factor * count(*) FILTER (WHERE priority >= 1) AS urgent_count,
        factor * count(verdict) AS verdict_count,
        factor * count(*) FILTER (WHERE basis = 'verdicts') AS classified_count,
        factor * count(*) FILTER (
            WHERE osmq_internal.is_credible(verdict, basis, probability, (SELECT osmq.setting('reports.threshold')))
        ) AS credible_count,
        factor * count(duplicate_of) AS duplicate_count,
        factor * count(*) FILTER (WHERE basis = 'unknown_language') AS unknown_language_count,
        factor * count(*) FILTER (WHERE NOT is_placed) AS unplaced_count
    FROM osmq_data.report_scores
    WHERE report_id = any(ids)
    GROUP BY deployment, model_version
    ON CONFLICT (deployment, model_version) DO UPDATE
        SET
            report_count = t.report_count + excluded.report_count,
            incident_count = t.incident_count + excluded.incident_count,
            urgent_count = t.urgent_count + excluded.urgent_count,
            verdict_count = t.verdict_count + excluded.verdict_count,
            classified_count = t.classified_count + excluded.classified_count,
            credible_count = t.credible_count + excluded.credible_count,
            duplicate_count = t.duplicate_count + excluded.duplicate_count,
            unknown_language_count = t.unknown_language_count + excluded.unknown_language_count,
            unplaced_count = t.unplaced_count + excluded.unplaced_count;
    DELETE FROM osmq_data.report_totals WHERE report_count = 0;
$$;

-- Returns what active learning needs for the `ids`, and for the reports of the deployment that have an ask_rank.
CREATE FUNCTION osmq_internal.list_ask_candidates(deployment_name text, ids bigint[])
RETURNS TABLE (report_id bigint, probability float8, label float8, similar_group bigint)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT s.report_id, s.probability, s.verdict::int AS label, g.similar_group
    FROM osmq_data.report_scores AS s
    CROSS JOIN LATERAL (
        SELECT r.similar_group FROM osmq_data.report_groups AS r
        WHERE r.report_id = s.report_id
        LIMIT 1  -- noqa: AM09
    ) AS g
    WHERE s.report_id = any(ids || array(
        SELECT a.report_id FROM osmq_data.report_scores AS a
        WHERE a.ask_rank IS NOT NULL AND a.deployment = deployment_name
    ));
END;
