SELECT
    format(
        '%s %s; good for car in %s, bike in %s, foot in %s. `osmq districts` lists them.',
        count(*), CASE count(*) WHEN 1 THEN 'district' ELSE 'districts' END, count(*) FILTER (WHERE car_rating = 'good'),
        count(*) FILTER (WHERE bike_rating = 'good'), count(*) FILTER (WHERE foot_rating = 'good')
    ) AS line
FROM osmq_internal.default_districts;
