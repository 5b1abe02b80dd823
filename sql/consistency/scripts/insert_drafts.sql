-- Adds draft objects, so that values can be suggested for them. The caller rolls the transaction back.
INSERT INTO osmq_data.consistency_objects (
    object_key, lon, lat, cell_id, street_id, first_node_id, last_node_id, first_azimuth, last_azimuth, size_m,
    dimension, category, name, tags
)
SELECT
    d.object_key, p.lon, p.lat, osmq_internal.get_fine_cell_id(p.lon, p.lat) AS cell_id,
    (
        SELECT min(s.street_id) FROM osmq_data.consistency_objects AS s
        WHERE
            s.street_id IS NOT NULL AND s.name = d.tags ->> 'name' AND s.lat BETWEEN p.lat - 0.005 AND p.lat + 0.005
            AND abs(s.lon - p.lon) < 0.008
    ) AS street_id,
    d.node_ids[1], d.node_ids[cardinality(d.node_ids)],
    osmq_internal.compute_azimuth(st_pointn(d.geom, 1), st_pointn(d.geom, 2)) AS first_azimuth,
    osmq_internal.compute_azimuth(st_pointn(d.geom, -1), st_pointn(d.geom, -2)) AS last_azimuth,
    osmq_internal.compute_size_m(d.geom, p.lat) AS size_m, st_dimension(d.geom) AS dimension,
    osmq_internal.get_main_category(d.tags) AS category, d.tags ->> 'name' AS name, d.tags
FROM jsonb_to_recordset(%(drafts)s -> 'objects') AS d (object_key bigint, geom geometry, tags jsonb, node_ids bigint[])
CROSS JOIN LATERAL (SELECT st_x(st_centroid(d.geom)) AS lon, st_y(st_centroid(d.geom)) AS lat) AS p;
