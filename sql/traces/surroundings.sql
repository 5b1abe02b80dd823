-- What the map has where a trace is off the network. Probes are points in travel order, at most 20 m apart.

CREATE FUNCTION osmq_internal.is_open_area(tags jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN tags ->> 'leisure' IN ('park', 'garden', 'common', 'pitch', 'playground', 'track', 'stadium')
OR tags ->> 'landuse' IN ('grass', 'recreation_ground', 'village_green')
OR tags ->> 'amenity' IN ('parking', 'marketplace') OR tags ->> 'probe' = 'square' OR tags ->> 'natural' = 'beach'
OR tags ? 'highway' OR tags ? 'area:highway';

CREATE FUNCTION osmq_internal.is_in_open_area(probe geometry) RETURNS boolean
LANGUAGE sql STABLE
RETURN EXISTS (
    SELECT FROM osmq_data.ways
    WHERE st_intersects(area, probe) AND osmq_internal.is_open_area(tags)
) OR EXISTS (
    SELECT FROM osmq_data.relations
    WHERE area && probe AND CASE WHEN osmq_internal.is_open_area(tags) THEN st_intersects(area, probe) END
);

-- The margin allows for GPS error, as the coverage outline runs through the outermost roads.
CREATE FUNCTION osmq_internal.is_outside_map(probe geometry) RETURNS boolean
LANGUAGE sql STABLE
RETURN NOT osmq.is_covered(osmq.box_around(probe, 25));

-- Returns the distance within which a trace of length_m can be on this object, or NULL if nobody travels on it or it
-- is a highway. Boats deviate from the mapped line in proportion to the crossing, and trains have poor reception.
CREATE FUNCTION osmq_internal.get_non_highway_radius_m(tags jsonb, length_m float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN tags ->> 'route' = 'ferry' THEN 60 + 0.25 * length_m
    WHEN tags ? 'highway' THEN NULL
    WHEN tags ? 'ferry' THEN 60 + 0.25 * length_m
    WHEN
        tags ->> 'railway' IN (
            'rail', 'light_rail', 'subway', 'tram', 'narrow_gauge', 'monorail', 'funicular', 'miniature', 'preserved'
        ) OR tags ->> 'route' = 'shuttle_train' OR tags ? 'aerialway'
        THEN 15 + 0.01 * length_m
    WHEN
        tags ->> 'man_made' IN ('pier', 'jetty', 'quay', 'breakwater', 'groyne')
        OR 'platform' IN (tags ->> 'railway', tags ->> 'public_transport')
        OR tags ->> 'leisure' IN ('track', 'slipway') OR tags ->> 'aeroway' IN ('runway', 'taxiway') OR tags ? 'piste:type'
        THEN 15
END;

-- Returns true if at least half of the path through probes runs along non-highway objects. A step runs along an object
-- if its projection on it has most of its length, so a path that crosses a railway does not.
CREATE FUNCTION osmq_internal.is_along_non_highway(probes geometry) RETURNS boolean
LANGUAGE sql STABLE STRICT
BEGIN ATOMIC
    WITH extent AS MATERIALIZED (
        SELECT
            l.length_m, st_ymin(probes) AS latitude,
            osmq.box_around(probes, osmq_internal.get_non_highway_radius_m('{"route": "ferry"}', l.length_m)) AS box
        FROM osmq.length_m(st_linefrommultipoint(st_multi(probes))) AS l (length_m)
        -- Scaled degrees are discontinuous at 180°.
        WHERE st_xmax(probes) - st_xmin(probes) < 180
    ),

    objects AS MATERIALIZED (
        SELECT osmq.in_metres(o.geom, e.latitude) AS geom, osmq_internal.get_non_highway_radius_m(o.tags, e.length_m) AS radius_m
        FROM extent AS e
        CROSS JOIN LATERAL (
            SELECT tags, line::geometry AS geom FROM osmq_data.ways
            WHERE line && e.box
            UNION ALL
            SELECT tags, area::geometry AS geom FROM osmq_data.ways
            WHERE area && e.box
            UNION ALL
            SELECT tags, area::geometry AS geom FROM osmq_data.relations
            WHERE area && e.box
        ) AS o
        WHERE osmq_internal.get_non_highway_radius_m(o.tags, e.length_m) IS NOT NULL
    ),

    steps AS (
        SELECT p.geom AS start_point, lead(p.geom) OVER (ORDER BY p.path) AS end_point
        FROM st_dump(osmq.in_metres(probes, st_ymin(probes))) AS p
    )

    SELECT coalesce(2 * sum(st_distance(s.start_point, s.end_point)) >= (SELECT e.length_m FROM extent AS e), FALSE)
    FROM steps AS s
    WHERE EXISTS (
        SELECT FROM objects AS o
        WHERE st_dwithin(o.geom, s.start_point, o.radius_m)
            AND st_distance(st_closestpoint(o.geom, s.start_point), st_closestpoint(o.geom, s.end_point))
            > 0.6 * st_distance(s.start_point, s.end_point)
    );
END;
