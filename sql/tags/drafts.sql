-- needs: features

-- Returns node ids for a geometry that has none. A vertex within 10 cm of a loaded way gets the id of that way's node
-- at its position, or is inserted into the way with a new id.
CREATE FUNCTION osmq_internal.snap_draft_nodes(shape geometry) RETURNS TABLE (nodes bigint[], inserted_nodes jsonb)
LANGUAGE sql STABLE
BEGIN ATOMIC
    WITH vertices AS (
        SELECT seq, geom, -min(seq) OVER (PARTITION BY geom) AS new_id, osmq.box_around(geom, 0.1) AS search_box
        FROM st_dumppoints(shape) WITH ORDINALITY AS dumped (path, geom, seq)  -- noqa: AL05
    ),

    matches AS (
        SELECT
            c.seq, c.new_id, w.way_id,
            (
                SELECT min(n.node_id) FROM osmq_data.nodes AS n
                WHERE n.node_id = any(w.node_ids) AND st_intersects(c.search_box, osmq_internal.make_node_point(n.lon_e7, n.lat_e7))
            ) AS node_id
        FROM vertices AS c, LATERAL (
            SELECT way_id, node_ids FROM osmq_data.ways
            WHERE (line && c.search_box OR area && c.search_box) AND st_intersects(coalesce(line, st_boundary(area)), c.search_box)
            OFFSET 0  -- noqa: AM09, PRS
        ) AS w
    )

    SELECT
        array(
            SELECT coalesce(min(t.node_id), c.new_id)
            FROM vertices AS c LEFT JOIN matches AS t USING (seq)
            GROUP BY c.seq, c.new_id
            ORDER BY c.seq
        ) AS nodes,
        (
            SELECT jsonb_object_agg(way_id, new_ids) FROM (
                SELECT way_id, array_agg(DISTINCT new_id) AS new_ids FROM matches
                WHERE node_id IS NULL
                GROUP BY way_id
            ) AS insertions
        ) AS inserted_nodes;
END;

-- Returns the features of the draft objects in `document`. PL/pgSQL caches the plan between calls.
CREATE FUNCTION osmq_internal.compute_draft_targets(document jsonb, is_building_type boolean)
RETURNS SETOF osmq_internal.tag_target
LANGUAGE plpgsql STABLE
SET search_path FROM CURRENT SET enable_memoize = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    draft record;
BEGIN
    FOR draft IN
        SELECT * FROM jsonb_to_recordset(document -> 'objects')
            AS objects (object_key bigint, geom geometry, tags jsonb, node_ids bigint[], inserted_nodes jsonb)
    LOOP
        draft.geom := st_setsrid(draft.geom, 4326);
        IF draft.node_ids IS NULL THEN
            SELECT nodes, inserted_nodes INTO draft.node_ids, draft.inserted_nodes FROM osmq_internal.snap_draft_nodes(draft.geom);
        END IF;
        draft.geom := CASE st_dimension(draft.geom)
            WHEN 0 THEN draft.geom WHEN 1 THEN osmq_internal.polygonize_closed_line(st_multi(draft.geom)) ELSE st_multi(draft.geom)
        END;
        RETURN QUERY
        SELECT * FROM osmq_internal.compute_tag_features(draft.object_key, draft.geom, draft.tags, draft.node_ids, draft.inserted_nodes, is_building_type);
    END LOOP;
END
$$;
