SELECT
    CASE
        WHEN count(*) = 0 THEN 'No recent edits. `osmq update` fetches them.'
        ELSE format(
            'Recent edits: %s, of which %s may be harmful. `osmq edits` lists them.',
            to_char(count(*), 'FM999,999,990'),
            to_char(count(*) FILTER (WHERE error_probability >= (SELECT osmq.setting('edits.min_probability'))), 'FM999,999,990')
        )
    END AS line
FROM osmq_data.edit_scores;
