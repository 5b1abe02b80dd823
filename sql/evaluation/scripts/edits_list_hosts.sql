-- A sample of the real edits that kept their object's end nodes. An injected edit takes its old state and its batch.
SELECT * FROM osmq_data.edit_log
WHERE
    edit_id = any(%(edit_ids)s::bigint[]) AND osm_type <> 'relation' AND old_tags <> '{}' AND new_tags IS NOT NULL
    AND old_geom IS NOT NULL
    AND osmq_internal.get_end_nodes(old_refs) IS NOT DISTINCT FROM osmq_internal.get_end_nodes(new_refs)
ORDER BY osmq.stable_id(osm_type || osm_id || ' ' || batch_id)
LIMIT 6000;
