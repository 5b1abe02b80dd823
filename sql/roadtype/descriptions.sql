-- Features from a road's tags, geometry and surroundings. None depends on the class of any road.

-- Removes the class, and the keys that only roads of one class have.
CREATE FUNCTION osmq_internal.remove_class_tags(tags jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (
    SELECT coalesce(jsonb_object_agg(key, value), '{}') FROM jsonb_each(tags)
    WHERE key !~ '(^|:)(highway|service|living_street|tracktype|driveway|link)(:|$)'
);

CREATE FUNCTION osmq_internal.classify_land_use(tags jsonb) RETURNS smallint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN tags ->> 'amenity' IN ('parking', 'fuel', 'bus_station') THEN 7
    WHEN tags ? 'amenity' THEN 6
    WHEN tags ->> 'landuse' IN ('industrial', 'railway', 'construction', 'garages', 'military', 'quarry') THEN 5
    WHEN tags ->> 'landuse' IN ('commercial', 'retail') THEN 4
    WHEN tags ->> 'landuse' = 'residential' THEN 3
    WHEN tags ? 'leisure' OR tags ->> 'landuse' IN ('cemetery', 'allotments', 'recreation_ground') THEN 8
    WHEN tags ->> 'landuse' IN ('farmland', 'meadow', 'farmyard', 'vineyard', 'grass', 'orchard') THEN 2
    ELSE 1
END;

CREATE FUNCTION osmq_internal.parse_road_tags(tags jsonb)
RETURNS TABLE (
    maxspeed_kmh real, lanes smallint, width_m real, oneway smallint, oneway_tagged boolean, bridge boolean,
    tunnel boolean, roundabout boolean, name_length integer, name_has_number boolean, ref_length integer,
    ref_number real, has_wider_ref boolean, surface integer, lit integer, sidewalk integer, cycle_or_bus_lane boolean,
    restriction integer, slow_traffic integer, signposted boolean, parking boolean, size_limits boolean,
    operated boolean, notable boolean, layered boolean, sourced boolean, rough boolean, other_tags integer
)
LANGUAGE sql IMMUTABLE PARALLEL SAFE ROWS 1
BEGIN ATOMIC
    SELECT
        osmq.maxspeed_kmh(tags),
        osmq.lanes(tags),
        osmq.width_m(tags),
        osmq.oneway(tags),
        tags ? 'oneway',
        osmq.is_bridge(tags),
        osmq.is_tunnel(tags),
        osmq.is_roundabout(tags),
        coalesce(length(tags ->> 'name'), 0),
        coalesce(tags ->> 'name' ~ '[0-9]', FALSE),
        coalesce(length(tags ->> 'ref'), 0),
        substring(tags ->> 'ref', '[0-9]{1,6}')::real,
        tags ?| '{int_ref,nat_ref}',
        CASE
            WHEN tags ->> 'surface' IN ('asphalt', 'paved', 'concrete') THEN 3
            WHEN tags ->> 'surface' ~ 'sett|cobble|paving|concrete' THEN 2
            ELSE (tags ? 'surface')::integer
        END,
        CASE WHEN tags ->> 'lit' = 'no' THEN -1 ELSE (tags ? 'lit')::integer END,
        CASE
            WHEN tags ->> 'sidewalk' IN ('no', 'none') THEN -1
            ELSE (tags ?| '{sidewalk,sidewalk:both,sidewalk:left,sidewalk:right}')::integer
        END,
        tags ?| '{cycleway,cycleway:left,cycleway:right,cycleway:both,busway,busway:left,busway:right}',
        CASE osmq.access(tags || '{"highway": "road"}', 'car')
            WHEN 'yes' THEN 0 WHEN 'designated' THEN 0
            WHEN 'no' THEN 2 WHEN 'private' THEN 2
            WHEN 'agricultural' THEN 3 WHEN 'forestry' THEN 3
            ELSE 1
        END,
        CASE
            WHEN 'no' IN (tags ->> 'foot', tags ->> 'bicycle') OR tags ->> 'motorroad' = 'yes' THEN -1
            ELSE (tags ?| '{foot,bicycle,horse}')::integer
        END,
        tags ?| '{destination,destination:ref,destination:lanes,turn:lanes,turn:lanes:forward,turn:lanes:backward}',
        tags ?| '{parking:lane:both,parking:lane:left,parking:lane:right,parking:both,parking:left,parking:right}',
        tags ?| '{maxweight,maxheight,maxwidth,hgv}',
        tags ?| '{toll,operator}',
        tags ?| '{wikidata,wikipedia,old_name,alt_name,name:en,postal_code}',
        tags ?| '{layer,covered,level}',
        tags ? 'source',
        tags ?| '{mtb:scale,smoothness,sac_scale,incline}',
        jsonb_array_length(jsonb_path_query_array(tags, '$.*'));
END;

-- The buffer is 30 m for all roads, since a width per class would leak the label. `projected` is `line` in meters.
CREATE FUNCTION osmq_internal.measure_nearby_buildings(line geometry, projected geometry, latitude float8, street_name text)
RETURNS TABLE (
    buildings integer, close_buildings integer, nearest_building_m real, mean_building_m2 real, homes integer,
    addressed_buildings integer, own_buildings integer, building_types text[]
)
LANGUAGE sql STABLE PARALLEL SAFE ROWS 1
BEGIN ATOMIC
    SELECT
        count(*)::integer,
        (count(*) FILTER (WHERE distance_m < 12))::integer,
        min(distance_m)::real,
        avg(st_area(osmq.in_metres(geom, latitude)))::real,
        (count(*) FILTER (
            WHERE building IN ('residential', 'detached', 'terrace', 'house', 'apartments', 'semidetached_house')
        ))::integer,
        count(tags ->> 'addr:street')::integer,
        (count(*) FILTER (WHERE tags ->> 'addr:street' = street_name))::integer,
        coalesce(array_agg(building ORDER BY building) FILTER (WHERE building <> 'yes'), '{}')
    FROM (
        SELECT building, tags, geom, st_distance(osmq.in_metres(geom, latitude), projected) AS distance_m
        FROM osmq.buildings
        WHERE geom && osmq.box_around(line, 30)
        OFFSET 0  -- noqa: AM09
    ) AS nearby
    WHERE distance_m <= 30;
END;

CREATE FUNCTION osmq_internal.count_nearby_points(
    line geometry, projected geometry, latitude float8, street_name text, node_ids bigint[]
)
RETURNS TABLE (
    pois bigint, bus_stops bigint, own_addresses bigint, signals bigint, crossings bigint, barriers bigint,
    turning_places bigint, give_ways bigint, traffic_calming bigint, entrances bigint, exits bigint
)
LANGUAGE sql STABLE PARALLEL SAFE ROWS 1
BEGIN ATOMIC
    WITH nearby AS MATERIALIZED (
        SELECT tags, tags ->> 'highway' AS highway, node_id = any(node_ids) AS is_on_road
        FROM osmq_data.points
        WHERE geom && osmq.box_around(line, 25) AND st_distance(osmq.in_metres(geom, latitude), projected) <= 25
    )

    SELECT
        count(osmq.poi_category(tags)),
        count(*) FILTER (WHERE highway = 'bus_stop'),
        count(*) FILTER (WHERE tags ->> 'addr:street' = street_name),
        count(*) FILTER (WHERE is_on_road AND highway = 'traffic_signals'),
        count(*) FILTER (WHERE is_on_road AND highway = 'crossing'),
        count(*) FILTER (WHERE is_on_road AND tags ? 'barrier'),
        count(*) FILTER (WHERE is_on_road AND (highway IN ('turning_circle', 'turning_loop') OR tags ? 'noexit')),
        count(*) FILTER (WHERE is_on_road AND highway IN ('give_way', 'stop')),
        count(*) FILTER (WHERE is_on_road AND tags ? 'traffic_calming'),
        count(*) FILTER (WHERE is_on_road AND tags ?| '{entrance,amenity}'),
        count(*) FILTER (WHERE is_on_road AND highway = 'motorway_junction')
    FROM nearby;
END;

CREATE FUNCTION osmq_internal.count_road_relations(way_id bigint)
RETURNS TABLE (bus_routes bigint, road_routes bigint, cycle_routes bigint, trail_routes bigint, turn_restrictions bigint)
LANGUAGE sql STABLE PARALLEL SAFE ROWS 1
BEGIN ATOMIC
    SELECT
        count(*) FILTER (WHERE r.tags ->> 'route' IN ('bus', 'trolleybus', 'tram')),
        count(*) FILTER (WHERE r.tags ->> 'route' = 'road'),
        count(*) FILTER (WHERE r.tags ->> 'route' = 'bicycle'),
        count(*) FILTER (WHERE r.tags ->> 'route' IN ('hiking', 'foot', 'mtb')),
        count(*) FILTER (WHERE r.tags ->> 'type' = 'restriction')
    FROM osmq_data.relation_members AS m
    INNER JOIN osmq_data.relations AS r USING (relation_id)
    WHERE m.member_id = way_id AND m.member_type = 'way';
END;

-- PL/pgSQL is never inlined, so each output is computed once per road.
CREATE FUNCTION osmq_internal.prepare_road(
    tags jsonb, line geometry, OUT remaining_tags jsonb, OUT latitude float8, OUT projected geometry, OUT midpoint geometry
)
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    remaining_tags := osmq_internal.remove_class_tags(tags);
    midpoint := osmq.anchor(line);
    latitude := st_y(midpoint);
    projected := osmq.in_metres(line, latitude);
END
$$;

CREATE VIEW osmq_internal.road_descriptions AS
SELECT
    w.way_id,
    osmq.cell_of(w.line) AS cell_id,
    osmq.fold(osmq.cell_of(w.line)) AS fold,
    st_x(f.midpoint) AS lon,
    f.latitude AS lat,
    -- Ways with the same keys often have the same class.
    osmq.stable_id(jsonb_path_query_array(f.remaining_tags, '$.keyvalue().key')::text) AS key_set,
    osmq.stable_id(w.tags ->> 'ref') AS ref,
    osmq.stable_id(translate(w.tags ->> 'ref', '012345678', '999999999')) AS ref_pattern,
    osmq.stable_id(split_part(lower(w.tags ->> 'name'), ' ', 1)) AS first_word,
    -- In a one-word name, the suffix holds the street type.
    osmq.stable_id(lower(CASE
        WHEN w.tags ->> 'name' LIKE '% %' THEN split_part(w.tags ->> 'name', ' ', -1)
        ELSE right(w.tags ->> 'name', 3)
    END)) AS last_word,
    st_length(f.projected) AS length_m,
    st_npoints(w.line) AS nodes,
    st_distance(st_startpoint(f.projected), st_endpoint(st_geometryn(f.projected, st_numgeometries(f.projected))))
    / st_length(f.projected) AS straightness,
    tagging.*,
    buildings.*,
    points.*,
    relations.*,
    (
        SELECT count(*) FROM osmq_data.ways AS other
        WHERE
            other.line && st_envelope(w.line) AND NOT osmq.is_road(other.highway)
            AND CASE
                -- && compares all pairs of elements, whereas INTERSECT builds a hash table.
                WHEN cardinality(other.node_ids) * cardinality(w.node_ids) < 1000 THEN other.node_ids && w.node_ids
                ELSE EXISTS (
                    SELECT unnest(other.node_ids)
                    INTERSECT
                    SELECT unnest(w.node_ids)
                )
            END
    ) AS paths,
    (
        SELECT osmq_internal.classify_land_use(a.tags) FROM osmq_internal.areas AS a
        WHERE a.tags ?| '{landuse,amenity,leisure,natural}' AND NOT a.tags ? 'building' AND st_intersects(a.geom, f.midpoint)
        ORDER BY st_area(a.geom), a.osm_id
        LIMIT 1
    ) AS land_use
FROM
    osmq_data.ways AS w,
    osmq_internal.prepare_road(w.tags, w.line) AS f,
    osmq_internal.parse_road_tags(f.remaining_tags) AS tagging,
    osmq_internal.measure_nearby_buildings(w.line, f.projected, f.latitude, w.tags ->> 'name') AS buildings,
    osmq_internal.count_nearby_points(w.line, f.projected, f.latitude, w.tags ->> 'name', w.node_ids) AS points,
    osmq_internal.count_road_relations(w.way_id) AS relations
WHERE osmq.is_road(w.highway) AND w.line IS NOT NULL;

CREATE FUNCTION osmq_internal.describe_roads(way_ids bigint[]) RETURNS SETOF osmq_internal.road_descriptions
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM osmq_internal.road_descriptions
    WHERE way_id = any(way_ids);
END;

-- Nearby roads are described in one batch, since they read the same pages.
CREATE VIEW osmq_internal.road_batch_order AS
SELECT way_id AS key, osmq.cell_of(line) AS sort_key FROM osmq_data.ways
WHERE osmq.is_road(highway) AND line IS NOT NULL;
