SELECT
    district_id, name, admin_level, open, confirmed, dismissed, fixed, needs_survey, open_by_kind,
    ARRAY[st_xmin(geom), st_ymin(geom), st_xmax(geom), st_ymax(geom)] AS bbox
FROM osmq.district_findings
ORDER BY open DESC, name ASC;
