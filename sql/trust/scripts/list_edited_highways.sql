SELECT DISTINCT osm_id AS way_id FROM osmq_internal.list_edits_since(%(since_edit_count)s)
WHERE osm_type = 'way' AND tags ? 'highway';
