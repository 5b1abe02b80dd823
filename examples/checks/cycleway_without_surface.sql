-- A cycleway has no surface, so a router cannot tell whether it suits a road bike.
SELECT
    'way' AS osm_type,
    way_id AS osm_id,
    'surface' AS tag_key,
    format('This cycleway of %s m has no surface tag.', round(length_m)) AS reason
FROM osmq.paths
WHERE highway = 'cycleway' AND NOT tags ? 'surface' AND length_m >= 20;
