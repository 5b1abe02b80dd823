SELECT
    key, name, admin_level,
    ARRAY[st_xmin(box), st_ymin(box), st_xmax(box), st_ymax(box)] AS bbox
FROM osmq_internal.named_places, st_expand(geom, CASE WHEN st_dimension(geom) = 0 THEN 0.01 ELSE 0 END) AS b (box)
ORDER BY osmq_internal.normalize_name(name), admin_level, key;
