-- needs: objects
-- The input of osmq.network. An access level is 0 (closed), 1 (restricted: private, or a pushed bicycle) or 2 (public).

CREATE FUNCTION osmq_internal.is_network_way(tags jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN tags ?| '{highway,route,man_made,railway,public_transport}' AND coalesce(
    tags ->> 'highway' NOT IN ('services', 'rest_area', 'proposed', 'planned', 'razed', 'no'),
    tags ->> 'route' = 'ferry' OR tags ->> 'man_made' = 'pier'
    OR 'platform' IN (tags ->> 'railway', tags ->> 'public_transport')
);

CREATE FUNCTION osmq_internal.is_network_point(tags jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN tags ?| '{barrier,noexit,entrance}' OR tags ->> 'amenity' IN ('parking_entrance', 'ferry_terminal')
OR tags ->> 'highway' IN ('elevator', 'turning_circle', 'turning_loop')
OR tags ->> 'railway' = 'subway_entrance' OR tags ->> 'building' = 'entrance';

-- Returns tags with the highway value whose default access a ferry, pier or platform has.
CREATE FUNCTION osmq_internal.add_implied_highway(tags jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN tags ? 'highway' THEN tags
    WHEN tags ->> 'route' = 'ferry' THEN '{"highway": "service", "vehicle": "private"}' || tags
    ELSE '{"highway": "footway"}' || tags
END;

CREATE FUNCTION osmq_internal.parse_access_level(value text) RETURNS smallint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN value = 'no' THEN 0 WHEN osmq_internal.is_access_granted(value) THEN 2 ELSE 1 END;

CREATE FUNCTION osmq_internal.get_way_access_level(tags jsonb, mode text) RETURNS smallint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (
    SELECT
        greatest(
            osmq_internal.parse_access_level(osmq.access(t.tags, mode)),
            CASE WHEN mode = 'bike' THEN (osmq.access(t.tags, 'foot') <> 'no')::integer END
        )
    FROM osmq_internal.add_implied_highway(tags) AS t (tags)
);

-- A barrier that is closed only by its access tags can be opened, so it is restricted.
CREATE FUNCTION osmq_internal.get_node_access_level(tags jsonb, mode text) RETURNS smallint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (
    SELECT
        CASE
            WHEN NOT tags ? 'barrier' THEN 2
            WHEN a.value IS NOT NULL AND osmq_internal.is_access_granted(a.value) THEN 2
            WHEN tags ->> 'barrier' IN ('wall', 'fence', 'hedge', 'retaining_wall', 'ditch') THEN 0
            WHEN mode = 'car' AND tags ->> 'barrier' IN (
                'bollard', 'block', 'cycle_barrier', 'stile', 'kissing_gate', 'turnstile', 'full-height_turnstile',
                'jersey_barrier', 'log', 'planter', 'bus_trap', 'sump_buster', 'motorcycle_barrier', 'debris'
            ) THEN 0
            WHEN a.value IS NOT NULL OR tags ->> 'locked' = 'yes' THEN 1
            ELSE 2
        END
    FROM coalesce(
        CASE mode
            WHEN 'car' THEN coalesce(tags ->> 'motorcar', tags ->> 'motor_vehicle', tags ->> 'vehicle')
            WHEN 'bike' THEN coalesce(tags ->> 'bicycle', tags ->> 'vehicle')
            ELSE tags ->> 'foot'
        END,
        tags ->> 'access'
    ) AS a (value)
);

-- Returns the network's ways whose bounding box intersects box. A member of a multipolygon has the relation's tags.
CREATE FUNCTION osmq_internal.list_network_objects(box geometry)
RETURNS TABLE (way_id bigint, node_ids bigint[], tags jsonb, is_area boolean)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT way_id, node_ids, tags, area IS NOT NULL AS is_area FROM osmq_data.ways
    WHERE (line && box OR area && box) AND osmq_internal.is_network_way(tags)
    UNION ALL
    -- A way that is clipped to one node has no geometry, but shows that the network continues there.
    SELECT way_id, node_ids, tags, FALSE AS is_area FROM osmq_data.ways
    WHERE flaw IS NOT NULL AND line IS NULL AND area IS NULL AND osmq_internal.is_network_way(tags)
    UNION ALL
    SELECT DISTINCT ON (w.way_id) w.way_id, w.node_ids, r.tags, TRUE AS is_area
    FROM osmq_data.relations AS r
    INNER JOIN osmq_data.relation_members AS m USING (relation_id)
    INNER JOIN osmq_data.ways AS w ON m.member_type = 'way' AND w.way_id = m.member_id
    WHERE r.area && box AND osmq_internal.is_network_way(r.tags) AND osmq_internal.is_network_way(w.tags) IS NOT TRUE;
END;

-- Returns the tags that determine how a way is routed.
CREATE FUNCTION osmq_internal.filter_routing_tags(tags jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN tags - array(
    SELECT k.key FROM jsonb_object_keys(tags) AS k (key)
    WHERE split_part(k.key, ':', 1) <> all('{
        highway, route, man_made, railway, public_transport, area, layer, level, bridge, tunnel, junction, service, noexit,
        access, vehicle, motor_vehicle, motorcar, motorroad, bicycle, foot, oneway, cycleway
    }')
);

-- One row per way. `highway` is 'ferry' for a ferry and 'platform' for a platform or pier. Ways with the same `level`
-- can meet. The tag rules are evaluated once per distinct set of routing tags.
CREATE FUNCTION osmq_internal.list_network_ways(box geometry)
RETURNS TABLE (
    way_id bigint, node_ids bigint[], name text, is_area boolean, highway text, level text, is_roundabout boolean,
    is_driveway boolean, has_no_exit boolean, car_access smallint, bike_access smallint, foot_access smallint,
    car_oneway smallint, bike_oneway smallint, foot_oneway smallint
)
LANGUAGE sql STABLE
BEGIN ATOMIC
    WITH ways AS MATERIALIZED (
        SELECT
            way_id, node_ids, is_area, coalesce(tags ->> 'name', tags ->> 'ref') AS name,
            tags - '{name,name:en,alt_name,ref,source,note,surface,lit,maxspeed,lanes,width,wikidata}'::text[] AS tags
        FROM osmq_internal.list_network_objects(box)
    ),

    -- Removing the commonest other keys is cheaper than filtering each way's tags.
    filtered_tags AS MATERIALIZED (
        SELECT d.tags, osmq_internal.filter_routing_tags(d.tags) AS profile FROM (SELECT DISTINCT tags FROM ways) AS d
    ),

    distinct_tags AS (SELECT DISTINCT profile AS tags FROM filtered_tags),

    profiles AS MATERIALIZED (
        SELECT
            t.tags AS profile,
            coalesce(t.tags ->> 'highway', CASE WHEN t.tags ->> 'route' = 'ferry' THEN 'ferry' ELSE 'platform' END) AS highway,
            concat_ws(
                ' ', coalesce(t.tags ->> 'layer', '0'), coalesce(t.tags ->> 'level', '0'), osmq.is_bridge(t.tags),
                osmq.is_tunnel(t.tags) AND t.tags ->> 'tunnel' <> 'building_passage'
            ) AS level,
            osmq.is_roundabout(t.tags) AS is_roundabout,
            coalesce(t.tags ->> 'service' IN ('driveway', 'parking_aisle', 'drive-through'), FALSE) AS is_driveway,
            t.tags @> '{"noexit": "yes"}' AS has_no_exit,
            osmq_internal.get_way_access_level(t.tags, 'car') AS car_access,
            osmq_internal.get_way_access_level(t.tags, 'bike') AS bike_access,
            osmq_internal.get_way_access_level(t.tags, 'foot') AS foot_access,
            osmq.oneway(t.tags, 'car') AS car_oneway,
            osmq.oneway(t.tags, 'bike') AS bike_oneway,
            osmq.oneway(t.tags, 'foot') AS foot_oneway
        FROM distinct_tags AS t
    )

    -- Only a hash or merge join can execute a full join, so a wrong row estimate cannot cause a nested loop.
    SELECT
        w.way_id, w.node_ids, w.name, w.is_area, p.highway, p.level, p.is_roundabout, p.is_driveway, p.has_no_exit,
        p.car_access, p.bike_access, p.foot_access, p.car_oneway, p.bike_oneway, p.foot_oneway
    FROM ways AS w
    FULL JOIN (filtered_tags AS f FULL JOIN profiles AS p USING (profile)) ON w.tags = f.tags;  -- noqa: ST11
END;

-- The nodes whose tags affect routing. At a portal, traffic continues on ways that are usually not mapped.
CREATE FUNCTION osmq_internal.list_network_points(box geometry)
RETURNS TABLE (
    node_id bigint, car_access smallint, bike_access smallint, foot_access smallint, is_barrier boolean,
    is_portal boolean, is_dead_end boolean, is_turning_circle boolean
)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT
        node_id,
        CASE WHEN tags ? 'barrier' THEN osmq_internal.get_node_access_level(tags, 'car') ELSE 2 END AS car_access,
        CASE WHEN tags ? 'barrier' THEN osmq_internal.get_node_access_level(tags, 'bike') ELSE 2 END AS bike_access,
        CASE WHEN tags ? 'barrier' THEN osmq_internal.get_node_access_level(tags, 'foot') ELSE 2 END AS foot_access,
        tags ? 'barrier' AS is_barrier,
        (
            tags ->> 'amenity' IN ('parking_entrance', 'ferry_terminal') OR tags ->> 'highway' = 'elevator'
            OR tags ->> 'railway' = 'subway_entrance' OR tags ->> 'entrance' = 'garage'
        ) IS TRUE AS is_portal,
        (tags ->> 'noexit' = 'yes' OR tags ? 'entrance' OR tags ->> 'building' = 'entrance') IS TRUE AS is_dead_end,
        (tags ->> 'highway' IN ('turning_circle', 'turning_loop')) IS TRUE AS is_turning_circle
    FROM osmq_data.points
    WHERE geom && box AND osmq_internal.is_network_point(tags);
END;

-- Returns those of the nodes that are on the map, as one row of arrays, which a client reads faster than many rows.
CREATE FUNCTION osmq_internal.get_node_positions(requested_ids bigint[])
RETURNS TABLE (node_ids bigint[], lons_e7 integer[], lats_e7 integer[])
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT array_agg(node_id) AS node_ids, array_agg(lon_e7) AS lons_e7, array_agg(lat_e7) AS lats_e7
    FROM osmq_data.nodes
    WHERE node_id = any(requested_ids)
    HAVING count(*) > 0;
END;

CREATE FUNCTION osmq_internal.list_member_way_ids(relation_id bigint, role text) RETURNS bigint[]
LANGUAGE sql STABLE PARALLEL SAFE
RETURN array(
    SELECT m.member_id FROM osmq_data.relation_members AS m
    WHERE m.relation_id = list_member_way_ids.relation_id AND m.role = list_member_way_ids.role AND m.member_type = 'way'
    ORDER BY m.seq
);

-- The unconditional turn restrictions, with one row per via member and mode that they apply to.
CREATE VIEW osmq_internal.restriction_vias AS
SELECT
    relation_id, v.member_type, v.member_id, k.mode, k.value LIKE 'only%' AS is_mandatory,
    osmq_internal.list_member_way_ids(relation_id, 'from') AS from_way_ids,
    osmq_internal.list_member_way_ids(relation_id, 'to') AS to_way_ids
FROM osmq_data.relation_members AS v
INNER JOIN osmq_data.relations AS r USING (relation_id)
CROSS JOIN LATERAL (
    VALUES
    ('car', coalesce(r.tags ->> 'restriction:motorcar', r.tags ->> 'restriction'), 'motorcar|motor_vehicle'),
    ('bike', coalesce(r.tags ->> 'restriction:bicycle', r.tags ->> 'restriction'), 'bicycle')
) AS k (mode, value, exception)
WHERE v.role = 'via' AND r.tags ->> 'type' = 'restriction'
    AND k.value ~ '^(no|only)_' AND k.value NOT LIKE '%on_red' AND coalesce(r.tags ->> 'except', '') !~ k.exception;

CREATE VIEW osmq_internal.turn_restrictions AS
SELECT member_id AS node_id, mode, is_mandatory, from_way_ids, to_way_ids FROM osmq_internal.restriction_vias
WHERE member_type = 'node';

-- `way_id` is the first via way.
CREATE VIEW osmq_internal.via_way_restrictions AS
SELECT r.member_id AS way_id, r.mode, r.is_mandatory, r.from_way_ids, v.via_way_ids, r.to_way_ids
FROM osmq_internal.restriction_vias AS r, osmq_internal.list_member_way_ids(r.relation_id, 'via') AS v (via_way_ids)
WHERE r.member_type = 'way' AND r.member_id = v.via_way_ids[1];
