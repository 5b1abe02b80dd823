-- A diff of a larger region is clipped to `outline`. A diff within `surroundings` was made for this extract.
SELECT
    coalesce(chosen_area, st_buffer(coverage, 0.001, 'quad_segs=1')) AS outline,
    CASE WHEN chosen_area IS NULL THEN st_expand(coverage, 0.05 + sqrt(st_area(coverage)) / 4) END AS surroundings
FROM osmq_data.map;
