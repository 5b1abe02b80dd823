-- The reviews stay, and apply again if a check with this name is added.
DELETE FROM osmq_data.checks WHERE name = %(name)s;
DELETE FROM osmq_data.check_rows WHERE kind = %(name)s;
DELETE FROM osmq_data.findings WHERE stage = 'checks' AND kind = %(name)s;

SELECT osmq_internal.mark_changed('checks');

DELETE FROM osmq_data.revisions WHERE input = 'checks' AND NOT EXISTS (SELECT FROM osmq_data.checks);
