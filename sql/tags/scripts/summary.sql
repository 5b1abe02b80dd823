SELECT
    format(
        'suggestions for %s objects without a category and %s untyped buildings; %s misspelt tags',
        to_char(count(*) FILTER (WHERE NOT is_building_type), 'FM999,999,990'),
        to_char(count(*) FILTER (WHERE is_building_type), 'FM999,999,990'),
        to_char((SELECT count(*) FROM osmq_data.tag_misspellings), 'FM999,999,990')
    ) AS line
FROM osmq_data.tag_scores;
