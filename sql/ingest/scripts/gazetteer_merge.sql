INSERT INTO osmq_data.gazetteer AS g (name, longitude, latitude, radius_m)
SELECT name, longitude, latitude, max(radius_m) AS radius_m FROM pg_temp.incoming_places
GROUP BY name, longitude, latitude
ON CONFLICT (name, longitude, latitude) DO UPDATE SET radius_m = excluded.radius_m;

DROP TABLE pg_temp.incoming_places;

ANALYZE osmq_data.gazetteer;
