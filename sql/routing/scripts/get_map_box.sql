SELECT st_expand(st_extent(line)::geometry, 0.001) AS box FROM osmq_data.ways
WHERE highway IS NOT NULL;
