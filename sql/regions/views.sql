-- needs: collection

CREATE OR REPLACE VIEW osmq.finding_regions AS
SELECT f.finding_id, r.region
FROM osmq_data.findings AS f
INNER JOIN osmq_internal.region_findings AS r USING (finding_id)
WHERE NOT (f.is_private OR r.is_private) OR (SELECT osmq_internal.can_read_private_data());

CALL osmq_internal.comment_on_view(
    'osmq.finding_regions', 'The regions from which `osmq regions run` collected each finding.',
    'finding_id', 'The finding. It has several rows where extracts overlap.',
    'region', 'The name of the region.'
);
CALL osmq_internal.grant_analyst_select('osmq.finding_regions');

CREATE OR REPLACE VIEW osmq.regions AS
SELECT
    name,
    data_date,
    collected_at,
    CASE WHEN osmq_internal.can_read_private_data() THEN host END AS host,
    database_name,
    osmq_internal.redact_error(error) AS error
FROM osmq_data.regions;

CALL osmq_internal.comment_on_view(
    'osmq.regions', 'The regions that `osmq regions run` collects in this database.',
    'name', 'Its name in the list.',
    'data_date', 'The date of its map.',
    'collected_at', 'When its findings were last collected.',
    'host', 'The machine that holds its database; NULL for everyone but the owner.',
    'database_name', 'The name of that database.',
    'error', 'What failed in its last attempt; NULL if nothing did. Only the owner sees the message.'
);
CALL osmq_internal.grant_analyst_select('osmq.regions');
