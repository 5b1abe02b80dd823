-- A website does not start with http:// or https://, so applications cannot open it.
SELECT
    osm_type,
    osm_id,
    'website' AS tag_key,
    'https://' || (tags ->> 'website') AS suggested_value,
    format('The website %s has no scheme.', tags ->> 'website') AS reason,
    0.8 AS confidence
FROM osmq.objects
WHERE tags ? 'website' AND tags ->> 'website' ~* '^[a-z0-9-]+(\.[a-z0-9-]+)+(/\S*)?$';
