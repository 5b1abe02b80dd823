DELETE FROM osmq_data.edit_log
WHERE edited_at <= (SELECT osmq_internal.get_edit_retention_start());
