-- The ways in a range of blocks and in the adjacent blocks. A way that leaves those may meet ways that are not selected.
CREATE OR REPLACE TEMPORARY VIEW district_tile_ways AS
SELECT
    way_id, node_ids, length_m, car_level, bike_level, foot_level,
    min_x BETWEEN %(min_x)s AND %(max_x)s AND min_y BETWEEN %(min_y)s AND %(max_y)s AS is_inside,
    min_x < %(min_x)s - 1 OR min_y < %(min_y)s - 1 OR max_x > %(max_x)s + 1 OR max_y > %(max_y)s + 1 AS is_leaving
FROM pg_temp.district_ways
WHERE max_x >= %(min_x)s - 1 AND min_x <= %(max_x)s + 1 AND max_y >= %(min_y)s - 1 AND min_y <= %(max_y)s + 1;
