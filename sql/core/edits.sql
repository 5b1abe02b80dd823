-- needs: objects

-- Returns the old and the new state of each object that diffs changed after the edit count `since`.
CREATE FUNCTION osmq_internal.list_edits_since(since bigint)
RETURNS TABLE (osm_type text, osm_id bigint, tags jsonb, geom geometry)
LANGUAGE sql STABLE PARALLEL SAFE ROWS 200
BEGIN ATOMIC
    SELECT osm_type, osm_id, tags, geom FROM osmq_data.edits
    WHERE edit_count > since;
END;
