-- needs: edits

CREATE FUNCTION osmq_internal.compute_finding_id(kind text, subject text, current_value text) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN osmq.stable_id(kind || ' ' || subject || coalesce(' ' || current_value, ''));

CREATE FUNCTION osmq_internal.get_finding_status(state text, verdict text, evidence jsonb) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE
    WHEN state = 'fixed' THEN state
    WHEN verdict = 'dismissed' THEN verdict
    WHEN (evidence ->> 'expires_at')::timestamptz < now() THEN 'withdrawn'
    ELSE coalesce(nullif(verdict, 'open'), state)
END;

-- Returns true if at least 80% of line lies within 5 m of other_line.
CREATE FUNCTION osmq_internal.is_along_line(line geometry, other_line geometry) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE COST 10000
RETURN (
    SELECT st_length(st_intersection(m.line, st_buffer(m.other_line, 5))) >= 0.8 * st_length(m.line)
    FROM (
        SELECT
            osmq.in_metres(line, st_ymin(line)) AS line, osmq.in_metres(other_line, st_ymin(line)) AS other_line
    ) AS m
);

-- The findings that the session may read, each with the latest verdict and the latest note that apply to it.
CREATE VIEW osmq_internal.reviewed_findings AS
SELECT
    f.finding_id, f.stage, f.kind, f.subject, f.members, f.osm_type, f.osm_id, f.name, f.tag_key, f.current_value,
    coalesce(r.accepted_value, f.suggested_value) AS suggested_value,
    f.confidence, f.impact, f.priority, f.reason, f.evidence, f.state, f.first_seen, f.closed_at, f.geom, f.shape,
    CASE
        WHEN r.accepted_value IS NULL OR r.accepted_value = f.suggested_value THEN f.edits
        ELSE osmq_internal.correct_edits(f.edits, f.members, f.tag_key, f.current_value, r.accepted_value)
    END AS edits,
    osmq_internal.get_finding_status(f.state, (r.last_verdict).verdict, f.evidence) AS status,
    r.review_id,
    (r.last_verdict).reviewer,
    (r.last_verdict).reviewed_at,
    (r.last_verdict).corrected_value,
    r.note
FROM osmq_data.findings AS f
LEFT JOIN LATERAL (
    SELECT
        a.*,
        -- A confirmed value stays the proposal, even if a later model prefers another.
        CASE (a.last_verdict).verdict
            WHEN 'confirmed' THEN coalesce((a.last_verdict).corrected_value, (a.last_verdict).suggested_value)
        END AS accepted_value
    FROM (
        SELECT
            max(v.review_id + 0) AS review_id,
            (array_agg(v ORDER BY v.review_id DESC) FILTER (WHERE v.verdict IS NOT NULL))[1] AS last_verdict,
            nullif((array_agg(v.note ORDER BY v.review_id DESC) FILTER (WHERE v.note IS NOT NULL))[1], '') AS note
        FROM osmq_data.reviews AS v
        WHERE
            v.kind = f.kind
            AND (v.tag_key IS NULL OR v.tag_key = f.tag_key)
            AND v.judged_value IS NOT DISTINCT FROM f.current_value
            -- Another proposal for a missing tag on a renamed object is a new question.
            AND (
                f.current_value IS NOT NULL OR v.name IS NOT DISTINCT FROM f.name
                OR v.suggested_value IS NOT DISTINCT FROM f.suggested_value
            )
            AND (v.members && f.members OR v.shape && st_expand(f.geom, 1e-4))
            AND CASE
                -- Several faults between objects can share one way, so a review of a point applies only near it.
                WHEN v.members && f.members
                    THEN f.subject = any(v.members) OR st_dimension(v.shape) > 0 OR st_dwithin(v.shape, f.geom, 3e-4)
                -- A part that is split off has a new id, but nearly the same line.
                WHEN st_dimension(v.shape) = 1 AND st_dimension(f.shape) = 1
                    THEN st_dwithin(v.shape, f.geom, 1e-7)
                        OR (v.name IS NOT DISTINCT FROM f.name AND osmq_internal.is_along_line(f.shape, v.shape))
            END
    ) AS a
) AS r ON TRUE
WHERE NOT f.is_private OR (SELECT osmq_internal.can_read_private_data());

-- A superset of the findings to which a review applies.
CREATE VIEW osmq_internal.findings_near_reviews AS
SELECT f.finding_id, r.verdict
FROM osmq_data.reviews AS r
INNER JOIN osmq_data.findings AS f ON f.members && r.members OR f.geom && st_expand(r.shape, 1e-4);

CREATE OR REPLACE VIEW osmq.findings AS
SELECT
    finding_id,
    kind,
    osm_type,
    osm_id,
    current_value,
    suggested_value,
    confidence,
    reason,
    evidence,
    status,
    first_seen,
    geom,
    stage,
    name,
    tag_key,
    members,
    closed_at,
    reviewer,
    note,
    reviewed_at,
    coalesce(
        osmq.osm_url(osm_type, osm_id),
        format('https://www.openstreetmap.org/#map=18/%s/%s', st_y(geom)::numeric(7, 5), st_x(geom)::numeric(8, 5))
    ) AS url,
    impact,
    priority,
    review_id,
    corrected_value
FROM osmq_internal.reviewed_findings;

CALL osmq_internal.comment_on_view(
    'osmq.findings',
    'What is probably wrong or missing, from all stages. Filter on status = ''open'', and sort by priority DESC.',
    'finding_id', 'A hash of the kind, the subject and the current value; the same in every run.',
    'kind', 'The kind of problem.',
    'osm_type', 'node, way or relation; NULL where the subject is not an OSM object.',
    'osm_id', 'The id of the main object.',
    'current_value', 'The value that is questioned; NULL where one is missing.',
    'suggested_value', 'The proposed value or, once the finding is confirmed, the reviewer''s.',
    'confidence', 'The probability that a mapper who examines the object makes the proposed change.',
    'reason', 'The evidence in a sentence.',
    'evidence', 'The evidence as data.',
    'status', 'open, confirmed, dismissed, needs_survey, fixed (changed on the map) or withdrawn (no longer reported).',
    'first_seen', 'When a refresh first reported it.',
    'geom', 'A point on the subject.',
    'stage', 'The stage that reports it.',
    'name', 'The name of the subject.',
    'tag_key', 'The key whose value is questioned.',
    'members', 'Every object involved, such as way/123 for each way of a street.',
    'closed_at', 'When it was fixed or withdrawn.',
    'reviewer', 'Who gave the latest verdict.',
    'note', 'The latest note.',
    'reviewed_at', 'When the latest verdict was given.',
    'url', 'The object or position on osm.org.',
    'impact', 'How much the error matters, from 0 to 1.',
    'priority', 'confidence * (1 + impact) / 2. The default order is by priority, highest first.',
    'review_id', 'The latest row of osmq.reviews that applies to it.',
    'corrected_value', 'The value that the reviewer gave instead of the proposal.'
);
CALL osmq_internal.grant_analyst_select('osmq.findings');

CREATE OR REPLACE VIEW osmq.finding_edits AS
SELECT f.finding_id, e.osm_type, e.osm_id, e.key, e.old_value, e.new_value
FROM osmq_internal.reviewed_findings AS f, osmq_internal.unnest_edits(f.edits) AS e;

CALL osmq_internal.comment_on_view(
    'osmq.finding_edits', 'The tag changes that findings propose, one per row. Join osmq.findings for the status.',
    'finding_id', 'The finding.',
    'osm_type', 'node, way or relation.',
    'osm_id', 'The object to change.',
    'key', 'The key to change.',
    'old_value', 'Its value when the finding was last reported; NULL if the key is to be added.',
    'new_value', 'Its proposed value; NULL if the key is to be removed.'
);
CALL osmq_internal.grant_analyst_select('osmq.finding_edits');
