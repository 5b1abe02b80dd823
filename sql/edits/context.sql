-- What an edit changed, and what surrounded the object afterwards.

CREATE FUNCTION osmq_internal.list_category_keys() RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN '{
    highway, railway, waterway, aeroway, place, boundary, amenity, shop, tourism, leisure, office, historic, natural,
    landuse, man_made, power, barrier, building, route, restriction
}'::text[];

CREATE FUNCTION osmq_internal.get_category_key(tags jsonb) RETURNS text
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN (
    SELECT k.key FROM unnest(osmq_internal.list_category_keys()) WITH ORDINALITY AS k (key, ordinal)
    WHERE tags ? k.key
    ORDER BY k.ordinal LIMIT 1
);

-- Returns the keys whose values differ. A lower key_rank matters more, and metadata keys have none.
CREATE FUNCTION osmq_internal.list_tag_changes(old_tags jsonb, new_tags jsonb)
RETURNS TABLE (key text, old_value text, new_value text, key_rank integer)
LANGUAGE sql IMMUTABLE PARALLEL SAFE ROWS 3
BEGIN ATOMIC
    SELECT
        k.key, old_tags ->> k.key AS old_value, new_tags ->> k.key AS new_value,
        CASE
            WHEN k.key !~* '^(source|created_by|tiger|gnis|note|fixme|comment|check_date|survey|attribution|is_in|import)'
                THEN coalesce(array_position(
                    osmq_internal.list_category_keys()
                    || '{name,oneway,maxspeed,access,motor_vehicle,lanes,ref,bridge,tunnel,layer,junction}'::text[],
                    k.key
                ), 100)
        END AS key_rank
    FROM jsonb_object_keys(coalesce(old_tags, '{}') || coalesce(new_tags, '{}')) AS k (key)
    WHERE old_tags -> k.key IS DISTINCT FROM new_tags -> k.key;
END;

-- Returns the objects whose bounding box intersects box, as they were after the batch as_of_batch_id.
CREATE FUNCTION osmq_internal.list_objects_after_batch(box geometry, as_of_batch_id bigint)
RETURNS TABLE (osm_type text, osm_id bigint, tags jsonb, geom geometry)
LANGUAGE sql STABLE PARALLEL SAFE ROWS 20
BEGIN ATOMIC
    SELECT o.osm_type, o.osm_id, o.tags, o.geom
    FROM (
        SELECT osm_type, osm_id, tags, geom, 9223372036854775807 AS next_batch_id FROM osmq_internal.objects
        WHERE geom && box
        UNION ALL
        SELECT osm_type, osm_id, old_tags, old_geom, batch_id FROM osmq_data.edit_log
        WHERE old_geom && box AND batch_id + 0 > as_of_batch_id
    ) AS o
    WHERE NOT EXISTS (
        SELECT FROM osmq_data.edit_log AS l
        WHERE
            l.osm_id = o.osm_id AND l.osm_type = o.osm_type
            AND l.batch_id + 0 > as_of_batch_id AND l.batch_id + 0 < o.next_batch_id
        OFFSET 0  -- noqa: AM09
    );
END;

-- Returns the class's level in the road hierarchy, from 0 for a path to 7 for a motorway.
CREATE FUNCTION osmq_internal.get_highway_level(highway text) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN highway IN ('footway', 'path', 'steps', 'cycleway', 'bridleway', 'pedestrian') THEN 0
    WHEN highway IN ('service', 'track') THEN 1
    WHEN highway IN ('residential', 'unclassified', 'living_street', 'road') THEN 2
    ELSE 2 + array_position('{tertiary,secondary,primary,trunk,motorway}'::text[], replace(highway, '_link', ''))
END;

-- Returns the fraction of old_geom at which no equivalent object lies after the batch. It is near 0 after a split, a
-- merge, a redrawn way, or a node that became an area. The object with the key ignored_key is not counted. With
-- is_redraw, only the objects that the batch created or gave new nodes count, but from further away.
CREATE FUNCTION osmq_internal.compute_lost_fraction(
    old_tags jsonb, old_geom geometry, as_of_batch_id bigint, ignored_key bigint, is_redraw boolean DEFAULT FALSE
) RETURNS float8
LANGUAGE sql STABLE STRICT PARALLEL SAFE
RETURN (
    SELECT avg((NOT EXISTS (
        SELECT FROM osmq_internal.list_objects_after_batch(osmq.box_around(p.geom, s.radius_m), as_of_batch_id) AS o
        WHERE
            osmq.object_key(o.osm_type, o.osm_id) <> ignored_key
            AND CASE
                -- A sidewalk does not replace a road.
                WHEN s.level >= 2 AND osmq_internal.get_highway_level(o.tags ->> 'highway') = 0 THEN is_redraw
                WHEN st_dimension(old_geom) = 1 THEN o.tags ? s.key OR s.key IS NULL AND st_dimension(o.geom) = 1
                WHEN o.tags -> 'name' = old_tags -> 'name' OR o.tags -> s.key = old_tags -> s.key THEN TRUE
                WHEN s.key IS NULL THEN o.tags @> old_tags
                ELSE (st_dimension(old_geom) = 2 OR is_redraw) AND o.tags ? s.key
            END
            AND st_intersects(o.geom, osmq.box_around(p.geom, s.radius_m))
            AND (NOT is_redraw OR EXISTS (
                SELECT FROM osmq_data.edit_log AS l
                WHERE
                    l.osm_id = o.osm_id AND l.osm_type = o.osm_type AND l.batch_id + 0 = as_of_batch_id
                    AND (l.old_tags IS NULL OR NOT l.old_refs @> l.new_refs)
            ))
    ))::integer)
    FROM (
        SELECT
            osmq_internal.get_category_key(old_tags) AS key,
            osmq_internal.get_highway_level(old_tags ->> 'highway') AS level,
            CASE
                WHEN is_redraw THEN (ARRAY[200, 30, 30])[st_dimension(old_geom) + 1]
                -- The outer points of a short line must not reach the ways at its ends.
                ELSE (ARRAY[60, least(greatest(osmq.length_m(old_geom) / 15, 1), 5), 3])[st_dimension(old_geom) + 1]
            END::float8 AS radius_m
        LIMIT 1  -- noqa: AM09
    ) AS s, (
        SELECT st_lineinterpolatepoint(st_geometryn(st_multi(old_geom), 1), f.fraction) AS geom
        FROM unnest('{0.1,0.3,0.5,0.7,0.9}'::float8[]) AS f (fraction)
        WHERE st_dimension(old_geom) = 1
        UNION ALL
        SELECT osmq.anchor(old_geom) AS geom
        WHERE st_dimension(old_geom) <> 1
        LIMIT 5  -- noqa: AM09
    ) AS p
);

-- Returns the outline in meters at this latitude, simplified so that distances between large outlines stay cheap.
CREATE FUNCTION osmq_internal.project_outline(geom geometry, latitude float8) RETURNS geometry
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN st_simplify(
    osmq.in_metres(CASE st_dimension(geom) WHEN 2 THEN st_boundary(geom) ELSE geom END, latitude),
    st_npoints(geom) / 200.0, TRUE
);

CREATE FUNCTION osmq_internal.compute_displacement_m(old_geom geometry, new_geom geometry) RETURNS float8
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN CASE
    WHEN old_geom = new_geom THEN 0
    ELSE st_hausdorffdistance(
        osmq_internal.project_outline(old_geom, st_ymin(old_geom)),
        osmq_internal.project_outline(new_geom, st_ymin(old_geom))
    )
END;

-- Returns true if the first two nodes that both lists share are in opposite order.
CREATE FUNCTION osmq_internal.is_order_reversed(old_refs bigint[], new_refs bigint[]) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN old_refs <> new_refs AND (
    SELECT s.indices[1] > s.indices[2]
    FROM (
        SELECT array_agg(array_position(new_refs, r.ref) ORDER BY r.ordinal) AS indices
        FROM unnest(old_refs) WITH ORDINALITY AS r (ref, ordinal)
        WHERE r.ref = any(new_refs) AND old_refs[1] <> old_refs[cardinality(old_refs)]
    ) AS s
) IS TRUE;
