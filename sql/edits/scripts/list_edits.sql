SELECT
    round(error_probability::numeric, 3)::float8 AS error_probability, edited_at, action, osm_type, osm_id, version,
    coalesce(old_tags ->> 'name', new_tags ->> 'name') AS name, reason, is_undone, url, changeset_url, osmcha_url,
    old_tags, new_tags
FROM osmq.edits
WHERE
    error_probability IS NOT NULL
    AND (%(since)s::timestamptz IS NULL OR edited_at >= %(since)s)
    AND (%(area)s::geometry IS NULL OR edit_id IN (
        SELECT l.edit_id FROM osmq_data.edit_log AS l
        WHERE st_intersects(%(area)s::geometry, l.old_geom) OR st_intersects(%(area)s::geometry, l.new_geom)
    ))
ORDER BY edits.error_probability DESC NULLS LAST, edit_id ASC
LIMIT %(row_count)s;
