-- needs: objects
-- The objects among which the neighbors of a target are searched.

-- Returns the 12 nearest objects in the layer. The target itself and exact copies of it are excluded.
CREATE FUNCTION osmq_internal.find_peer_neighbors(target_key bigint, center point, layer integer)
RETURNS TABLE (object_key bigint, distance_m float8)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT object_key, projected_distance * cos(radians(center[1])) AS distance_m
    FROM (
        SELECT object_key, location <-> osmq_internal.project_to_layer(center, layer) AS projected_distance FROM osmq_data.tag_objects
        ORDER BY projected_distance LIMIT 13
    ) AS nearest
    WHERE projected_distance > 0.01 AND projected_distance < 5000 AND object_key <> target_key
    ORDER BY projected_distance, object_key LIMIT 12;
END;

-- Returns the tagged objects whose bounding box intersects one of the boxes. Without `includes_all`, lines and
-- multipolygons are omitted.
CREATE FUNCTION osmq_internal.list_tag_surroundings(
    west float8[], south float8[], east float8[], north float8[], includes_all boolean
) RETURNS TABLE (object_key bigint, is_road boolean, node_ids bigint[], geom geometry)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET enable_memoize = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN QUERY
    SELECT DISTINCT ON (o.object_key) o.*
    FROM
        (SELECT st_makeenvelope(b.w, b.s, b.e, b.n, 4326) AS box FROM unnest(west, south, east, north) AS b (w, s, e, n) OFFSET 0) AS boxes,
        LATERAL (
            SELECT p.node_id * 4 + 1 AS object_key, FALSE, ARRAY[p.node_id], p.geom::geometry FROM osmq_data.points AS p
            WHERE p.geom && box
            UNION ALL
            SELECT w.way_id * 4 + 2, osmq.is_road(w.highway) IS TRUE, w.node_ids, w.line FROM osmq_data.ways AS w
            WHERE includes_all AND w.line && box AND w.tags <> '{}'
            UNION ALL
            SELECT w.way_id * 4 + 2, FALSE, w.node_ids, w.area FROM osmq_data.ways AS w
            WHERE w.area && box AND NOT w.tags ?| '{boundary,place}'
            UNION ALL
            SELECT r.relation_id * 4 + 3, FALSE, NULL, r.area FROM osmq_data.relations AS r
            WHERE includes_all AND r.area && box AND NOT r.tags ?| '{boundary,place}'
            OFFSET 0
        ) AS o;
END
$$;

-- Sorting by cell_id puts nearby objects into the same batch.
CREATE VIEW osmq_internal.tag_object_cells AS
SELECT
    object_key,
    floor(location[1] / 4000)::bigint * 100000 + floor((location[0] - round(location[0] / 1e8) * 1e8) / 4000)::bigint AS cell_id
FROM osmq_data.tag_objects;

CREATE VIEW osmq_internal.tag_category_batch_order AS
SELECT object_key AS key, c.cell_id AS sort_key FROM osmq_internal.tag_unlabeled_objects AS u
INNER JOIN osmq_internal.tag_object_cells AS c USING (object_key)
WHERE NOT u.is_building_type;

CREATE VIEW osmq_internal.tag_building_batch_order AS
SELECT object_key AS key, c.cell_id AS sort_key FROM osmq_internal.tag_unlabeled_objects AS u
INNER JOIN osmq_internal.tag_object_cells AS c USING (object_key)
WHERE u.is_building_type;
