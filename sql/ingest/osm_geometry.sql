-- Returns the polygons that a relation's ways enclose, or NULL if one of the ways is missing or clipped.
CREATE FUNCTION osmq_internal.build_relation_area(id bigint) RETURNS geometry
LANGUAGE plpgsql STABLE STRICT SET search_path FROM CURRENT AS $$
DECLARE
    lines geometry;
    polygons geometry;
BEGIN
    SELECT st_collect(coalesce(w.line, st_multi(st_boundary(w.area))) ORDER BY m.seq) INTO lines
    FROM osmq_data.relation_members AS m
    LEFT JOIN osmq_data.ways AS w ON w.way_id = m.member_id
    WHERE m.relation_id = id AND m.member_type = 'way' AND m.role IN ('outer', 'inner', '')
    HAVING bool_and(w.way_id IS NOT NULL AND w.flaw IS DISTINCT FROM 'clipped');
    polygons := st_buildarea(lines);
    -- Unused lines indicate rings that cross or touch. Only those need the slow repair.
    IF abs(coalesce(st_perimeter(polygons), 0) - st_length(lines)) > 1e-12 THEN
        polygons := st_collectionextract(st_makevalid(st_buildarea(st_unaryunion(lines))), 3);
    END IF;
    RETURN CASE WHEN NOT st_isempty(polygons) THEN st_multi(polygons) END;
EXCEPTION WHEN internal_error THEN
    -- GEOS failed. The load counts the relation as one without an area.
    RETURN NULL;
END
$$;

CREATE FUNCTION osmq_internal.is_area_relation(tags jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN tags ->> 'type' IN ('multipolygon', 'boundary');

CREATE FUNCTION osmq_internal.transform_to_degrees(geom geometry, crs text) RETURNS geometry
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN st_transform(st_setsrid(geom, 0), crs, 4326);
