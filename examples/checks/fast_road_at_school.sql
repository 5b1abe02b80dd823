-- A street within 50 m of a school allows more than 35 km/h. Is a lower limit signed there?
SELECT DISTINCT ON (r.way_id)
    'way' AS osm_type,
    r.way_id AS osm_id,
    'maxspeed' AS tag_key,
    format('Tagged %s km/h, within 50 m of %s.', round(r.maxspeed_kmh), coalesce(s.tags ->> 'name', 'a school')) AS reason,
    0.2 AS confidence,
    osmq.osm_url(s.osm_type, s.osm_id) AS school_url
FROM osmq.objects AS s
INNER JOIN osmq.roads AS r
    ON r.geom && osmq.box_around(s.geom, 50) AND st_dwithin(r.geom::geography, s.geom::geography, 50)
WHERE s.tags @> '{"amenity": "school"}' AND r.maxspeed_kmh > 35
ORDER BY r.way_id, s.object_key;
