SELECT
    stage, st_asgeojson(shape, 7)::json AS geometry,
    ARRAY[st_xmin(shape), st_ymin(shape), st_xmax(shape), st_ymax(shape)] AS bbox,
    osmq_internal.get_object_tags(osm_type, osm_id) AS tags
FROM osmq_data.findings
WHERE finding_id = %(finding_id)s;
