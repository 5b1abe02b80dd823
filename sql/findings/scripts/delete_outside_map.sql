-- Another region was loaded. The old one's findings were not fixed, so they go; their reviews stay.
DELETE FROM osmq_data.findings
WHERE osm_type IS NOT NULL AND osmq_internal.get_object_tags(osm_type, osm_id) IS NULL;
