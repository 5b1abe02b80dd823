-- Stores the edited objects again, and returns the keys of all objects whose candidates they can affect: those of the
-- same street names, those that share an end node, and those in the adjacent cells that have a changed aspect.
CREATE TEMPORARY TABLE edited_objects ON COMMIT DROP AS
SELECT * FROM osmq_data.consistency_objects
WHERE object_key = any(array(SELECT osmq.object_key(osm_type, osm_id)
    FROM osmq_internal.list_edits_since(%(since_edit_count)s)));

DELETE FROM osmq_data.consistency_objects
WHERE object_key = any(array(SELECT object_key FROM pg_temp.edited_objects));

WITH inserted AS (
    INSERT INTO osmq_data.consistency_objects (
        object_key, lon, lat, cell_id, first_node_id, last_node_id, first_azimuth, last_azimuth, size_m, dimension,
        category, name, tags
    )
    SELECT * FROM osmq_internal.consistency_object_descriptions
    WHERE object_key = any(array(SELECT osmq.object_key(osm_type, osm_id)
        FROM osmq_internal.list_edits_since(%(since_edit_count)s)))
    RETURNING *
)

INSERT INTO pg_temp.edited_objects SELECT * FROM inserted;

CREATE TEMPORARY TABLE edited_streets ON COMMIT DROP AS
SELECT * FROM osmq_internal.cluster_streets(array(
    SELECT DISTINCT name FROM pg_temp.edited_objects
    WHERE name IS NOT NULL AND tags ? 'highway' AND dimension > 0
));

UPDATE osmq_data.consistency_objects AS o SET street_id = s.street_id
FROM pg_temp.edited_streets AS s
WHERE o.object_key = s.object_key AND o.street_id IS DISTINCT FROM s.street_id;

-- An aspect of an object has changed unless its old and its new row have the same value for it.
CREATE TEMPORARY TABLE edited_aspects ON COMMIT DROP AS
SELECT a.aspect, osmq_internal.list_adjacent_cells(min(o.cell_id)) AS cell_id
FROM pg_temp.edited_objects AS o, osmq_internal.list_consistency_aspects(o.tags, o.category, o.dimension, o.lon, o.lat, o.size_m) AS a
GROUP BY o.object_key, a.aspect, a.value
HAVING count(*) = 1;

SELECT
    coalesce(array_agg(object_key ORDER BY object_key), '{}') AS affected_keys,
    coalesce(array_agg(osmq_internal.format_object_key(object_key, '/')), '{}') AS affected_members
FROM (
    SELECT object_key FROM pg_temp.edited_objects
    UNION
    SELECT object_key FROM pg_temp.edited_streets
    UNION
    SELECT object_key FROM osmq_data.consistency_objects
    WHERE
        first_node_id = any(array(SELECT unnest(ARRAY[first_node_id, last_node_id]) FROM pg_temp.edited_objects))
        OR last_node_id = any(array(SELECT unnest(ARRAY[first_node_id, last_node_id]) FROM pg_temp.edited_objects))
    UNION
    SELECT o.object_key
    FROM osmq_data.consistency_objects AS o, osmq_internal.list_consistency_aspects(o.tags, o.category, o.dimension, o.lon, o.lat, o.size_m) AS a
    WHERE
        o.cell_id = any(array(SELECT e.cell_id FROM pg_temp.edited_aspects AS e))
        AND (a.aspect, o.cell_id) IN (SELECT e.aspect, e.cell_id FROM pg_temp.edited_aspects AS e)
        AND (a.aspect <> 'crossing' OR o.tags ?| '{bridge,tunnel,layer}')
) AS affected;
