-- needs: findings, feedback

-- Serializes reviewers until the end of the transaction, so that one can check a review_id and then add a review.
CREATE FUNCTION osmq_internal.acquire_review_lock() RETURNS void
LANGUAGE sql
RETURN pg_advisory_xact_lock(osmq.stable_id('osmq review'));

CREATE FUNCTION osmq_internal.list_verdicts() RETURNS text[]
LANGUAGE sql IMMUTABLE
RETURN '{open,confirmed,dismissed,needs_survey}'::text[];

-- Inserts one review per finding, and returns their count. A NULL verdict or note leaves the current one in force.
CREATE FUNCTION osmq_internal.add_reviews(
    finding_ids bigint[], new_verdict text, new_note text, reviewer_name text, new_value text
) RETURNS bigint
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    review_count bigint;
    invalid record;
BEGIN
    SELECT finding_id, tag_key INTO invalid FROM osmq_data.findings
    WHERE finding_id = ANY(finding_ids) AND new_value IS NOT NULL AND (
        new_value !~ CASE WHEN tag_key IS NULL THEN '^[^=\s]+=\S' ELSE '\S' END OR length(new_value) > 255
        OR tag_key IS NULL AND suggested_value IS NULL
    );
    IF FOUND THEN
        RAISE invalid_parameter_value USING MESSAGE = format(
            'finding %s cannot take the value "%s". %s', invalid.finding_id, left(new_value, 60),
            coalesce(
                'Give a value for ' || invalid.tag_key || ', of up to 255 characters.',
                'If it proposes a tag, give a whole tag, as in shop=bakery.'
            )
        );
    END IF;
    INSERT INTO osmq_data.reviews (
        finding_id, stage, kind, members, name, tag_key, judged_value, suggested_value, pattern, model_confidence,
        is_private, shape, verdict, note, reviewer, corrected_value
    )
    SELECT
        finding_id, stage, kind, members, name, tag_key, current_value, suggested_value, pattern, model_confidence,
        is_private, shape, new_verdict, new_note, reviewer_name, new_value
    FROM osmq_data.findings
    WHERE finding_id = ANY(finding_ids) AND (NOT is_private OR osmq_internal.can_read_private_data());
    GET DIAGNOSTICS review_count = ROW_COUNT;
    PERFORM osmq_internal.apply_review_feedback();
    RETURN review_count;
END
$$;

CREATE OR REPLACE FUNCTION osmq.review(
    finding_ids bigint[], verdict text, note text DEFAULT NULL, reviewer text DEFAULT session_user
) RETURNS bigint
LANGUAGE sql
RETURN osmq_internal.add_reviews(finding_ids, verdict, note, reviewer, NULL);

COMMENT ON FUNCTION osmq.review IS
'Marks findings as confirmed, dismissed, needs_survey or open, and returns their count. A NULL verdict adds only the note. For the owner.';

CREATE OR REPLACE FUNCTION osmq.review_with_value(
    finding_ids bigint[], corrected_value text, note text DEFAULT NULL, reviewer text DEFAULT session_user
) RETURNS bigint
LANGUAGE sql
RETURN osmq_internal.add_reviews(finding_ids, 'confirmed', note, reviewer, corrected_value);

COMMENT ON FUNCTION osmq.review_with_value IS
'Confirms findings with a value that replaces the proposal, and returns their count. For the owner.';

CREATE OR REPLACE VIEW osmq.reviews AS
SELECT
    review_id, finding_id, kind, members, judged_value, suggested_value, verdict, reviewer, note, reviewed_at,
    corrected_value
FROM osmq_data.reviews
WHERE NOT is_private OR (SELECT osmq_internal.can_read_private_data());

CALL osmq_internal.comment_on_view(
    'osmq.reviews', 'Every verdict and note. No load or refresh changes them.',
    'review_id', 'Increases with time. The latest verdict and the latest note that apply to a finding count.',
    'finding_id', 'The finding that was reviewed.',
    'kind', 'Its kind.',
    'members', 'Its members at that time.',
    'judged_value', 'Its current value at that time.',
    'suggested_value', 'Its proposal at that time.',
    'verdict', 'confirmed, dismissed, needs_survey or open; NULL for a note without a verdict.',
    'reviewer', 'Who reviewed it.',
    'note', 'Their note. An empty note removes the previous one.',
    'reviewed_at', 'When they did.',
    'corrected_value', 'The value that they gave instead of the proposal.'
);
CALL osmq_internal.grant_analyst_select('osmq.reviews');

-- The verdict in force on each member, as a training label. suggested_value is the corrected value if there is one.
CREATE VIEW osmq_internal.current_reviews AS
SELECT * FROM (
    SELECT DISTINCT ON (r.kind, m.member, r.tag_key, r.judged_value)
        r.stage, r.kind, m.member, r.judged_value, coalesce(r.corrected_value, r.suggested_value) AS suggested_value,
        r.verdict, r.tag_key, r.name, r.corrected_value
    FROM osmq_data.reviews AS r, unnest(r.members) AS m (member)
    WHERE r.verdict IS NOT NULL
    ORDER BY r.kind ASC, m.member ASC, r.tag_key ASC, r.judged_value ASC, r.review_id DESC
) AS latest
WHERE verdict IN ('confirmed', 'dismissed');
