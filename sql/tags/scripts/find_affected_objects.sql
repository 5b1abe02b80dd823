-- The edited objects, and the scored objects within 20 m of an edited point or building.
WITH edits AS (
    SELECT * FROM osmq_internal.list_edits_since(%(since_edit_count)s)
)

SELECT osmq.object_key(osm_type, osm_id) AS object_key FROM edits
UNION
SELECT s.object_key
FROM (
    SELECT DISTINCT geom FROM edits
    WHERE osm_type = 'node' OR tags ? 'building'
) AS e
CROSS JOIN LATERAL (
    SELECT osmq.object_key(o.osm_type, o.osm_id) AS object_key FROM osmq_internal.objects AS o
    WHERE o.geom && osmq.box_around(e.geom, 20)
) AS nearby
INNER JOIN osmq_data.tag_scores AS s USING (object_key);
