-- The kinds of cycle infrastructure.

-- Returns true if most of a sample of the map's roundabouts run clockwise. Without any, boundaries' driving_side decides.
CREATE FUNCTION osmq_internal.is_left_hand_traffic() RETURNS boolean
LANGUAGE sql STABLE
RETURN coalesce(
    (
        SELECT avg(st_ispolygoncw(st_makepolygon(st_addpoint(r.line, st_startpoint(r.line))))::integer) > 0.5
        FROM (
            SELECT st_geometryn(w.line, 1) AS line FROM osmq_data.ways AS w
            WHERE w.highway IS NOT NULL AND w.tags ->> 'junction' = 'roundabout' AND st_npoints(st_geometryn(w.line, 1)) > 3
            LIMIT 100  -- noqa: AM09
        ) AS r
    ),
    EXISTS (SELECT FROM osmq_data.relations AS r WHERE r.tags ->> 'driving_side' = 'left')
);

-- Returns the value of cycleway, or of the key for one side, that applies in a direction.
CREATE FUNCTION osmq_internal.get_directional_cycleway(tags jsonb, is_forward boolean, is_left_hand_traffic boolean)
RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (
    SELECT replace(s.value, 'opposite_', '')
    FROM (VALUES ('left', is_left_hand_traffic), ('right', NOT is_left_hand_traffic)) AS sides (side, is_near_side)
    CROSS JOIN osmq_internal.get_vehicle_oneway(tags) AS v (oneway)
    CROSS JOIN LATERAL (
        SELECT
            coalesce(tags ->> ('cycleway:' || sides.side), tags ->> 'cycleway:both', tags ->> 'cycleway') AS value,
            osmq_internal.parse_oneway(coalesce(
                tags ->> ('cycleway:' || sides.side || ':oneway'), tags ->> 'cycleway:both:oneway'
            )) AS oneway
    ) AS s
    WHERE coalesce(
        s.oneway,
        CASE
            WHEN v.oneway = 0 THEN CASE WHEN sides.is_near_side THEN 1 ELSE -1 END
            WHEN s.value LIKE 'opposite%' THEN -v.oneway
            -- The lanes on both sides of a one-way that is open to bikes in both directions.
            WHEN NOT sides.is_near_side AND tags ?| '{cycleway:both,cycleway:left}' AND tags ?| '{cycleway:both,cycleway:right}'
                AND tags ->> 'oneway:bicycle' = 'no' THEN -v.oneway
            ELSE v.oneway
        END
    ) <> CASE WHEN is_forward THEN -1 ELSE 1 END
    ORDER BY array_position('{track,lane,share_busway,shared_lane}'::text[], replace(s.value, 'opposite_', ''))
    LIMIT 1
);

CREATE OR REPLACE FUNCTION osmq.cycle_infrastructure(tags jsonb, forward boolean, left_hand_traffic boolean DEFAULT FALSE)
RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN tags ->> 'highway' = 'cycleway'
        THEN CASE
            WHEN tags ->> 'foot' = 'designated' AND tags ->> 'segregated' IS DISTINCT FROM 'yes' THEN 'shared_path'
            ELSE 'cycleway'
        END
    WHEN tags ->> 'highway' IN ('path', 'footway', 'pedestrian', 'bridleway')
        THEN CASE
            WHEN tags ->> 'bicycle' = 'designated' AND (tags ->> 'segregated' = 'yes' OR tags ->> 'foot' = 'no') THEN 'cycleway'
            WHEN osmq.is_allowed(tags, 'bike') THEN 'shared_path'
            ELSE 'footway'
        END
    WHEN tags ->> 'highway' IN ('steps', 'corridor', 'platform') THEN 'footway'
    WHEN osmq.is_road(tags ->> 'highway') IS NOT TRUE THEN 'other'
    ELSE coalesce(
        CASE
            WHEN tags ?| '{cycleway,cycleway:left,cycleway:right,cycleway:both}'
                THEN CASE osmq_internal.get_directional_cycleway(tags, forward, left_hand_traffic)
                    WHEN 'track' THEN 'cycle_track'
                    WHEN 'lane' THEN 'cycle_lane'
                    WHEN 'share_busway' THEN 'bus_lane'
                    WHEN 'shared_lane' THEN 'shared_lane'
                END
        END,
        CASE
            WHEN 'yes' IN (tags ->> 'bicycle_road', tags ->> 'cyclestreet') THEN 'cycle_street'
            WHEN tags ->> 'highway' = 'track' THEN 'farm_track'
            WHEN tags ->> 'highway' IN ('unclassified', 'residential', 'living_street', 'service', 'road') THEN 'minor_road'
            ELSE 'main_road'
        END
    )
END;

COMMENT ON FUNCTION osmq.cycle_infrastructure IS
'What a cyclist rides on, along the way (forward) or against it: cycleway, shared_path, cycle_track, cycle_lane, bus_lane, shared_lane, cycle_street, minor_road, main_road, farm_track, footway or other.';
