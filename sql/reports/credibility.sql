-- needs: features, scores

CALL osmq_internal.declare_setting(
    'reports.share_text', 0, 0, 1, 'With 1, analysts and shared tiles get the masked text of published reports.'
);

-- Masking is never complete, so report text is private unless the setting shares it. An export sets
-- osmq.hide_private_data, and also osmq.export_report_text if the owner asks for reports.
CREATE FUNCTION osmq_internal.can_read_report_text() RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE
    WHEN current_setting('osmq.hide_private_data', TRUE) IS DISTINCT FROM 'on'
        THEN osmq_internal.can_read_private_data() OR osmq.setting('reports.share_text') = 1
    ELSE current_setting('osmq.export_report_text', TRUE) IS NOT DISTINCT FROM 'on' AND has_table_privilege(
        coalesce(nullif(current_setting('role'), 'none'), session_user)::name, 'osmq_data.reports'::regclass, 'SELECT'
    )
END;

-- The public view without its ORDER BY, which would keep a join from using the primary key.
CREATE VIEW osmq_internal.scored_reports AS
SELECT
    r.report_id,
    r.source_id,
    s.probability,
    osmq_internal.is_credible(r.verdict, s.basis, s.probability, (SELECT osmq.setting('reports.threshold'))) AS credible,
    f.geom,
    -- A deployment is named after its input file by default, and file names are personal data.
    CASE
        WHEN (SELECT osmq_internal.can_read_private_data()) THEN r.deployment
        ELSE 'deployment-' || osmq.stable_id(r.deployment)
    END AS deployment,
    s.basis,
    -- The reference to r keeps a reader's condition from being evaluated on the scores of unpublished posts.
    CASE
        WHEN (SELECT osmq_internal.can_read_private_data()) THEN s.reasons
        WHEN r.is_published AND (SELECT osmq_internal.can_read_report_text()) THEN s.reasons
    END AS reasons,
    r.verdict,
    s.ask_rank,
    CASE WHEN (SELECT osmq_internal.can_read_report_text()) THEN r.title END AS title,
    CASE WHEN (SELECT osmq_internal.can_read_report_text()) THEN r.description END AS description,
    CASE WHEN (SELECT osmq_internal.can_read_report_text()) THEN r.location END AS location,
    CASE WHEN (SELECT osmq_internal.can_read_report_text()) THEN r.category END AS category,
    r.reported_at,
    f.placed_by IS NOT NULL OR f.default_point AS approximate,
    f.duplicate_of,
    r.is_published IS NOT TRUE AS is_private,
    s.urgency,
    s.incident_id,
    s.priority,
    CASE
        WHEN (SELECT osmq_internal.can_read_private_data()) THEN t.urgency_reasons
        WHEN r.is_published AND (SELECT osmq_internal.can_read_report_text()) THEN t.urgency_reasons
    END AS urgency_reasons
FROM osmq_internal.report_verdicts AS r
LEFT JOIN osmq_internal.visible_report_features AS f USING (report_id)
LEFT JOIN osmq_data.report_scores AS s USING (report_id)
LEFT JOIN osmq_data.report_texts AS t USING (report_id)
WHERE r.is_published OR (SELECT osmq_internal.can_read_private_data());

CREATE OR REPLACE VIEW osmq.report_credibility AS
SELECT * FROM osmq_internal.scored_reports
ORDER BY priority DESC NULLS LAST, report_id ASC;

CALL osmq_internal.comment_on_view(
    'osmq.report_credibility',
    'Crowd reports with their scores, urgent ones first. Only the owner sees unpublished posts and, by default, the masked text and reasons.',
    'report_id', 'A hash of the deployment and source_id.',
    'source_id', 'The id in the file, or a hash of the report where the file has none.',
    'probability', 'That the report is credible, or only that it is informative: see basis. Never from its own verdict.',
    'credible', 'The verdict, or else the prediction of a model trained on verdicts; NULL where there is neither.',
    'geom', 'Its point; NULL if it has none and names no known place.',
    'deployment', 'The collection of reports that it belongs to. Each has its own model. Only the owner sees its name; others see a hash.',
    'basis', 'prior (only how informative it reads), few_verdicts, verdicts, or unknown_language (no low score).',
    'reasons', 'The words and facts that moved the score most, each with what it added to the log-odds.',
    'verdict', 'What a person said: true for credible, false for unreliable.',
    'ask_rank', 'Within the deployment, 1 for the report whose verdict would teach the model most. At most 5,000 are ranked.',
    'title', 'Its title.',
    'description', 'Its text.',
    'location', 'Its place, in words.',
    'category', 'Its categories.',
    'reported_at', 'When it happened or was sent.',
    'approximate', 'The point was looked up by name, or is a default point that many reports share.',
    'duplicate_of', 'The first report with the same words and place.',
    'is_private', 'The post is unpublished, or its status is unknown. Only the owner sees it.',
    'urgency', 'From 0 to 1, how strongly its text and categories state a danger to life. Independent of credibility.',
    'incident_id', 'Shared by the reports of one event: see osmq.report_incidents.',
    'priority', 'The default order, highest first: 1 + urgency for an urgent report, else below 1 and by credibility.',
    'urgency_reasons', 'What the urgency rests on, such as "trapped, injured".'
);
CALL osmq_internal.grant_analyst_select('osmq.report_credibility');

CREATE OR REPLACE VIEW osmq.report_incidents AS
SELECT
    r.incident_id,
    r.deployment,
    count(*) AS report_count,
    count(DISTINCT i.origin_id) AS source_count,
    max(r.urgency) AS urgency,
    max(r.priority) AS priority,
    bool_or(r.credible) AS credible,
    min(r.reported_at) AS first_reported_at,
    max(r.reported_at) AS last_reported_at,
    (array_agg(r.report_id ORDER BY r.priority DESC, r.report_id ASC))[1] AS report_id,
    (array_agg(r.geom ORDER BY r.geom IS NULL, r.approximate, r.report_id))[1]::GEOMETRY (POINT, 4326) AS geom
FROM osmq_internal.scored_reports AS r
INNER JOIN osmq_data.report_incidents AS i USING (report_id)
WHERE r.incident_id IS NOT NULL
GROUP BY r.incident_id, r.deployment
ORDER BY priority DESC, r.incident_id ASC;

CALL osmq_internal.comment_on_view(
    'osmq.report_incidents',
    'Crowd reports grouped into events by text, place and time, urgent ones first. Unpublished posts count only for the owner.',
    'incident_id', 'As in osmq.report_credibility.',
    'deployment', 'As in osmq.report_credibility.',
    'report_count', 'The number of its reports.',
    'source_count', 'The number of independent reports: those that repeat another''s wording, link or phone number count once.',
    'urgency', 'The highest of its reports.',
    'priority', 'The highest of its reports.',
    'credible', 'Whether any of its reports is credible; NULL if none is classified.',
    'first_reported_at', 'The date of its first report.',
    'last_reported_at', 'The date of its last report.',
    'report_id', 'Its report with the highest priority.',
    'geom', 'The point of one of its reports, a precise one if it has any.'
);
CALL osmq_internal.grant_analyst_select('osmq.report_incidents');
