-- Every upgrade recreates this table, and each stage declares its kinds.
CREATE TABLE osmq_internal.finding_kinds (
    kind text PRIMARY KEY,
    stage text NOT NULL,
    meaning text NOT NULL,
    remedy text NOT NULL
);

CREATE PROCEDURE osmq_internal.declare_kind(kind text, stage text, meaning text, remedy text)
LANGUAGE sql
BEGIN ATOMIC
    INSERT INTO osmq_internal.finding_kinds VALUES (kind, stage, meaning, remedy);
END;

CREATE OR REPLACE VIEW osmq.finding_kinds AS
SELECT kind, stage, meaning, remedy FROM osmq_internal.finding_kinds;

CALL osmq_internal.comment_on_view(
    'osmq.finding_kinds', 'The kinds of finding.',
    'kind', 'As in findings.kind.',
    'stage', 'The stage that reports it.',
    'meaning', 'What it says, and why that matters.',
    'remedy', 'How to check and fix it.'
);
CALL osmq_internal.grant_analyst_select('osmq.finding_kinds');
