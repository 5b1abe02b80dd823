SELECT FALSE AS is_cell, car_rating, bike_rating, foot_rating, geom FROM osmq_internal.default_districts
UNION ALL
SELECT TRUE, car_rating, bike_rating, foot_rating, geom FROM osmq.grid_quality;
