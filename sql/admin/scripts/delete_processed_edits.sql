DELETE FROM osmq_data.edits
WHERE edit_count <= (
    SELECT min(coalesce((used ->> 'edits')::bigint, 0)) FROM osmq_data.stage_states
    WHERE used ? 'edits'
);
