-- Returns the circle around the gazetteer's place with this name. Of several, it is the one with the most reports.
WITH circles AS (
    SELECT longitude, latitude, radius_m, osmq.box_around(st_point(longitude, latitude, 4326), radius_m) AS box
    FROM osmq_data.gazetteer
    WHERE lower(name) = lower(%(name)s)
)

SELECT
    st_wrapx(
        st_translate(st_buffer(st_point(0, c.latitude, 4326)::geography, c.radius_m)::geometry, c.longitude, 0),
        CASE WHEN c.longitude < 0 THEN -180 ELSE 180 END, CASE WHEN c.longitude < 0 THEN 360 ELSE -360 END
    ) AS geom
FROM circles AS c
ORDER BY
    (SELECT count(*) FROM osmq_data.report_features AS f WHERE f.geom && c.box) DESC,
    c.radius_m DESC, c.longitude ASC, c.latitude ASC
LIMIT 1;
