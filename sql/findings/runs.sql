-- needs: findings

CREATE OR REPLACE VIEW osmq.runs AS
SELECT
    run_id, started_at, seconds, stage_seconds, data_date, new_findings, fixed_findings, open_findings,
    osmq_internal.redact_error(error) AS error
FROM osmq_data.runs;

CALL osmq_internal.comment_on_view(
    'osmq.runs', 'Every update, and every refresh that had work to do.',
    'run_id', 'Rises with time.',
    'started_at', 'When it began.',
    'seconds', 'How long it took.',
    'stage_seconds', 'How long each stage took that ran.',
    'data_date', 'The date of the map afterwards.',
    'new_findings', 'Findings first seen in this run.',
    'fixed_findings', 'Findings that it found fixed.',
    'open_findings', 'Open findings afterwards.',
    'error', 'What failed; NULL if nothing did. Only the owner sees the message, which can name input files.'
);
CALL osmq_internal.grant_analyst_select('osmq.runs');
