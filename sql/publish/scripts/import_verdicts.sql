-- Stores the verdicts of MapRoulette tasks as reviews, and counts them by outcome.
SELECT osmq_internal.acquire_review_lock();

WITH matches AS (
    SELECT
        t.finding_id, t.verdict, f.suggested_value, f.corrected_value, f.members,
        CASE
            WHEN f.finding_id IS NULL THEN 'unknown'
            WHEN t.proposal_hash <> osmq_internal.compute_proposal_hash(f.suggested_value) OR t.mapped_at < f.first_seen
                THEN 'outdated'
        END AS rejection
    FROM
        unnest(%(finding_ids)s::bigint[], %(proposal_hashes)s::text[], %(verdicts)s::text[], %(mapped_at)s::timestamptz[])
            AS t (finding_id, proposal_hash, verdict, mapped_at)
    LEFT JOIN osmq.findings AS f USING (finding_id)
),

-- A finding with several tasks is confirmed if one of them was fixed.
verdicts AS (
    SELECT DISTINCT ON (finding_id) * FROM matches
    ORDER BY finding_id ASC, rejection ASC NULLS FIRST, verdict = 'confirmed' DESC
),

outcomes AS (
    SELECT
        v.*,
        CASE
            WHEN v.rejection IS NOT NULL THEN v.rejection
            -- Storing an imported verdict again would undo a later review.
            WHEN v.verdict = (
                SELECT r.verdict FROM osmq_data.reviews AS r
                WHERE
                    r.members && v.members AND r.finding_id = v.finding_id AND r.reviewer = %(reviewer)s
                    AND coalesce(r.corrected_value, r.suggested_value) IS NOT DISTINCT FROM v.suggested_value
                ORDER BY r.review_id + 0 DESC LIMIT 1
            ) THEN 'repeated'
            ELSE v.verdict
        END AS outcome
    FROM verdicts AS v
)

SELECT
    outcome,
    count(*) AS finding_count,
    CASE
        WHEN outcome = verdict
            THEN osmq_internal.add_reviews(
                array_agg(finding_id), verdict, NULL, %(reviewer)s, CASE WHEN verdict = 'confirmed' THEN corrected_value END
            )
    END AS review_count
FROM outcomes
GROUP BY outcome, verdict, corrected_value;
