-- Lists the traces with their start position rounded to whole degrees, in spatial order.
SELECT
    t.mode,
    round(st_x(st_startpoint(s.geom))) AS lon,
    round(st_y(st_startpoint(s.geom))) AS lat,
    t.trace_id,
    t.points
FROM osmq_data.traces AS t
INNER JOIN osmq_data.trace_slices AS s ON s.trace_id = t.trace_id AND s.seq = 0
WHERE NOT %(only_unmatched)s OR NOT EXISTS (
    SELECT FROM osmq_data.trace_matches AS m
    WHERE m.slice_id = s.slice_id
)
ORDER BY t.mode, lon, lat, st_geohash(st_startpoint(s.geom), 6), t.trace_id;
