-- Reviews change the confidence of similar findings: those with the same kind and pattern.

-- The factor on the odds of each reviewed pattern: observed over expected confirmations, divided by observed over
-- expected dismissals. Each count has a pseudo-count of 1. A confirmation with another value counts as half of each.
CREATE VIEW osmq_internal.pattern_odds_factors AS
SELECT
    kind,
    pattern,
    (1 + sum(agreement)) / (1 + sum(model_confidence))
    * (1 + sum(1 - model_confidence)) / (1 + sum(1 - agreement)) AS odds_factor
FROM (
    SELECT DISTINCT ON (finding_id)
        kind, pattern,
        CASE WHEN verdict IN ('confirmed', 'dismissed') THEN model_confidence END AS model_confidence,
        CASE
            WHEN verdict = 'dismissed' THEN 0
            WHEN corrected_value <> suggested_value THEN 0.5
            WHEN verdict = 'confirmed' THEN 1
        END AS agreement
    FROM osmq_data.reviews
    WHERE verdict IS NOT NULL
    ORDER BY finding_id ASC, review_id DESC
) AS latest
WHERE pattern <> ''
GROUP BY kind, pattern;

-- Updates the confidence of the findings in every reviewed pattern. It skips the rows that a refresh has locked, so a
-- review never waits; the refresh calls it again.
CREATE FUNCTION osmq_internal.apply_review_feedback() RETURNS void
LANGUAGE sql
BEGIN ATOMIC
    WITH adjusted AS (
        SELECT f.finding_id, a.confidence
        FROM osmq_internal.pattern_odds_factors AS p
        INNER JOIN osmq_data.findings AS f USING (kind, pattern)
        CROSS JOIN LATERAL (
            SELECT f.model_confidence * coalesce(p.odds_factor, 1) AS weight
        ) AS w
        CROSS JOIN LATERAL (SELECT (w.weight / (w.weight + 1 - f.model_confidence))::real AS confidence) AS a
        WHERE f.state = 'open' AND abs(f.confidence - a.confidence) > 0.001
        FOR UPDATE OF f SKIP LOCKED
    )

    UPDATE osmq_data.findings AS f SET confidence = adjusted.confidence
    FROM adjusted
    WHERE f.finding_id = adjusted.finding_id;
END;

CREATE FUNCTION osmq_internal.get_last_review_id() RETURNS bigint
LANGUAGE sql STABLE
RETURN (SELECT coalesce(max(review_id), 0) FROM osmq_data.reviews);

CREATE FUNCTION osmq_internal.mark_reviews_applied(stage_name text, last_review_id bigint, is_trained boolean) RETURNS void
LANGUAGE sql
BEGIN ATOMIC
    UPDATE osmq_data.stage_states
    SET applied_review_id = last_review_id, trained_review_id = CASE WHEN is_trained THEN last_review_id ELSE trained_review_id END
    WHERE stage = stage_name;
END;

-- Returns the objects in the stage's reviews that its results do not reflect yet.
CREATE FUNCTION osmq_internal.list_newly_reviewed_objects(stage_name text)
RETURNS TABLE (object_key bigint, osm_id bigint, member text)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT DISTINCT osmq.object_key(m.osm_type, m.osm_id) AS object_key, m.osm_id, m.osm_type || '/' || m.osm_id AS member
    FROM osmq_data.reviews AS r
    INNER JOIN osmq_data.stage_states AS s USING (stage)
    CROSS JOIN osmq_internal.unnest_members(r.members) AS m
    WHERE stage = stage_name AND r.review_id > s.applied_review_id;
END;

-- Returns true once the stage's verdicts since its last training amount to a thousandth of labeled_count.
CREATE FUNCTION osmq_internal.is_retraining_due(stage_name text, labeled_count bigint) RETURNS boolean
LANGUAGE sql STABLE
RETURN (
    SELECT count(*) * 1000 >= labeled_count
    FROM osmq_data.reviews AS r
    INNER JOIN osmq_data.stage_states AS s USING (stage)
    WHERE stage = stage_name AND r.verdict IS NOT NULL AND r.review_id > s.trained_review_id
);
