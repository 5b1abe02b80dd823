SELECT
    format(
        '%s roads scored by %s; %s%% have their predicted class',
        to_char(count(*), 'FM999,999,990'),
        CASE
            WHEN EXISTS (SELECT FROM osmq.models WHERE stage = 'roadtype' AND name = 'imported') THEN 'an imported model'
            WHEN EXISTS (SELECT FROM osmq.models WHERE stage = 'roadtype' AND details -> 'is_adapted' = 'false')
                THEN 'the pretrained model'
            ELSE 'a model adapted to this region'
        END,
        coalesce(round(100 * avg((predicted = highway)::integer) FILTER (WHERE highway <> 'road')), 0)
    ) AS line
FROM osmq_data.road_scores;
