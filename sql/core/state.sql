-- needs: access

CREATE OR REPLACE VIEW osmq.installation AS
SELECT version, digest FROM osmq_data.installation;

CALL osmq_internal.comment_on_view(
    'osmq.installation', 'The release of osmq that set this database up.',
    'version', 'Its version.',
    'digest', 'A hash of its views, functions and migrations.'
);
CALL osmq_internal.grant_analyst_select('osmq.installation');

CREATE OR REPLACE VIEW osmq.settings AS
SELECT name, value, default_value, lowest, highest, description FROM osmq_data.settings;

CALL osmq_internal.comment_on_view(
    'osmq.settings', 'Weights and thresholds. The owner may UPDATE a value; the next refresh uses it.',
    'name', 'The stage, a dot, and the setting.',
    'value', 'Your value, or NULL for the default.',
    'default_value', 'The default; NULL where it is derived from the region.',
    'lowest', 'The lowest value allowed.',
    'highest', 'The highest value allowed.',
    'description', 'What it does.'
);
CALL osmq_internal.grant_analyst_select('osmq.settings');

CREATE PROCEDURE osmq_internal.declare_setting(
    name text, default_value float8, lowest float8, highest float8, description text
)
LANGUAGE sql
BEGIN ATOMIC
    INSERT INTO osmq_data.settings (name, default_value, lowest, highest, description)
    VALUES (name, default_value, lowest, highest, description)
    ON CONFLICT (name) DO UPDATE
        SET
            default_value = excluded.default_value, lowest = excluded.lowest, highest = excluded.highest,
            description = excluded.description;
END;

CREATE OR REPLACE FUNCTION osmq.setting(setting_name text) RETURNS float8
LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
DECLARE
    effective_value float8;
BEGIN
    SELECT coalesce(value, default_value) INTO effective_value FROM osmq.settings WHERE name = setting_name;
    IF NOT FOUND THEN
        RAISE 'there is no setting %', setting_name USING HINT = 'The view osmq.settings lists them.';
    END IF;
    RETURN effective_value;
END
$$;

COMMENT ON FUNCTION osmq.setting IS 'The value of a setting, or its default. An unknown name is an error.';

-- Every ingest and every new label calls this, in its own transaction.
CREATE FUNCTION osmq_internal.mark_changed(changed_input text) RETURNS void
LANGUAGE sql
BEGIN ATOMIC
    INSERT INTO osmq_data.revisions VALUES (changed_input, gen_random_uuid())
    ON CONFLICT (input) DO UPDATE SET revision = excluded.revision;
END;

CREATE OR REPLACE VIEW osmq.revisions AS
SELECT input, revision FROM osmq_data.revisions
UNION ALL
SELECT split_part(name, '.', 1) || '.settings' AS input, md5(string_agg(name || value, ',' ORDER BY name)) AS revision
FROM osmq_data.settings
WHERE value IS NOT NULL
GROUP BY input
UNION ALL
-- A count, since a review with a lower id may commit later.
SELECT stage || '.reviews' AS input, count(*)::text AS revision FROM osmq_data.reviews
WHERE verdict IS NOT NULL
GROUP BY stage;

CALL osmq_internal.comment_on_view(
    'osmq.revisions', 'The inputs that are present. A stage is stale when one that it used has another revision.',
    'input', 'map, history, traces and so on; or a stage''s labels, settings, reviews or results.',
    'revision', 'Changes whenever the input does.'
);
CALL osmq_internal.grant_analyst_select('osmq.revisions');

CREATE OR REPLACE VIEW osmq.stages AS
SELECT
    stage, outcome, CASE outcome WHEN 'failed' THEN osmq_internal.redact_error(message) ELSE message END AS message,
    finished_at, seconds, used
FROM osmq_data.stage_states;

CALL osmq_internal.comment_on_view(
    'osmq.stages', 'How the last refresh of each stage ended.',
    'stage', 'The stage.',
    'outcome', 'done, too_little_data or failed. A failed stage keeps its earlier results.',
    'message', 'Why it was not done.',
    'finished_at', 'When it ended.',
    'seconds', 'How long it took.',
    'used', 'The revisions of the inputs behind its results.'
);
CALL osmq_internal.grant_analyst_select('osmq.stages');

-- Planning reads this view, so that it need not import the table definitions.
CREATE VIEW osmq_internal.stage_records AS TABLE osmq_data.stage_states;

CREATE OR REPLACE VIEW osmq.models AS
SELECT stage, name, trained_at, details, libraries FROM osmq_data.models;

CALL osmq_internal.comment_on_view(
    'osmq.models', 'The stored models.',
    'stage', 'The stage that uses the model.',
    'name', 'Its purpose within the stage.',
    'trained_at', 'When it was trained.',
    'details', 'What it learned from, and its metrics on rows it had not seen.',
    'libraries', 'The versions of the libraries that made it.'
);
CALL osmq_internal.grant_analyst_select('osmq.models');
