-- One function per tag rule. No value raises an error; a value that cannot be parsed gives NULL.

CREATE OR REPLACE FUNCTION osmq.is_road(highway text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN highway IN (
    'motorway', 'trunk', 'primary', 'secondary', 'tertiary', 'unclassified', 'residential', 'living_street',
    'service', 'track', 'road', 'motorway_link', 'trunk_link', 'primary_link', 'secondary_link', 'tertiary_link'
);

COMMENT ON FUNCTION osmq.is_road IS 'True for the highway=* values of roads for motor vehicles, tracks included.';

CREATE OR REPLACE FUNCTION osmq.is_bridge(tags jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(tags ->> 'bridge', 'no') <> 'no';

COMMENT ON FUNCTION osmq.is_bridge IS 'True for every bridge=* value but "no", so viaducts count.';

CREATE OR REPLACE FUNCTION osmq.is_tunnel(tags jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(tags ->> 'tunnel', 'no') <> 'no';

COMMENT ON FUNCTION osmq.is_tunnel IS 'True for every tunnel=* value but "no", so passages through buildings count.';

CREATE OR REPLACE FUNCTION osmq.is_roundabout(tags jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(tags ->> 'junction', '') IN ('roundabout', 'circular');

COMMENT ON FUNCTION osmq.is_roundabout IS 'True for junction=roundabout and junction=circular.';

-- Returns the number at the start of value, which may have a decimal point or comma.
CREATE FUNCTION osmq_internal.parse_leading_number(value text) RETURNS real
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN replace(substring(value, '^\s*([0-9]{1,6}(?:[.,][0-9]{1,6})?)(?![0-9])'), ',', '.')::real;

CREATE FUNCTION osmq_internal.parse_max_speed_kmh(value text) RETURNS real
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN (
    SELECT max(speeds.kmh)
    FROM
        regexp_split_to_table(lower(value), '[;|]|,(?= *[0-9]{2})') AS parts (part),
        regexp_match(
            parts.part, '^\s*(?:[a-z]{2}:(?:zone:?)?)?([0-9]{1,3}(?:[.,][0-9]{1,6})?)\s*(mph|knots|km/?h|kph)?\s*$'
        ) AS matches (captures),
        LATERAL (
            SELECT
                replace(matches.captures[1], ',', '.')::real
                * CASE matches.captures[2] WHEN 'mph' THEN 1.609344 WHEN 'knots' THEN 1.852 ELSE 1 END AS kmh
        ) AS speeds
    WHERE speeds.kmh > 0 AND speeds.kmh <= 400
);

CREATE OR REPLACE FUNCTION osmq.speed_kmh(value text) RETURNS real
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN value ~ '^[1-9][0-9]$' THEN value::real
    ELSE osmq_internal.parse_max_speed_kmh(value)
END;

COMMENT ON FUNCTION osmq.speed_kmh IS
'A speed in km/h from a value in km/h, mph or knots; of a list, the highest. NULL for none, signals or CH:urban.';

CREATE OR REPLACE FUNCTION osmq.maxspeed_kmh(tags jsonb) RETURNS real
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN osmq.speed_kmh(coalesce(tags ->> 'maxspeed', tags ->> 'maxspeed:forward', tags ->> 'maxspeed:backward'));

COMMENT ON FUNCTION osmq.maxspeed_kmh IS 'The speed limit in km/h: maxspeed, or else that of one direction.';

CREATE OR REPLACE FUNCTION osmq.lanes(tags jsonb) RETURNS smallint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN substring(tags ->> 'lanes', '^\s*([1-9][0-9]?)\s*(?:$|[;|.,])')::smallint;

COMMENT ON FUNCTION osmq.lanes IS 'The number of lanes; of a list, the first.';

-- Returns the first length in value, in metres: 2.5, 250 cm, 2500 mm, 8 ft, 8'6" or 102 in.
CREATE FUNCTION osmq_internal.parse_length_m(value text) RETURNS real
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN (
    SELECT
        osmq_internal.parse_leading_number(value) * CASE
            WHEN u.unit IN ('''', '′', '’', 'ft', 'feet', 'foot') THEN 0.3048
            WHEN u.unit IN ('"', '″', '”', '''''', 'in', 'inch', 'inches') THEN 0.0254
            WHEN u.unit = 'cm' OR u.unit LIKE 'centimet%' THEN 0.01
            WHEN u.unit = 'mm' OR u.unit LIKE 'millimet%' THEN 0.001
            WHEN u.unit IN ('yd', 'yard', 'yards') THEN 0.9144
            ELSE 1
        END + 0.0254 * coalesce(osmq_internal.parse_leading_number(
            substring(lower(value), '^[\s0-9.,]+(?:[''′’]|f(?:ee|oo)?t\.?)\s*([0-9.,]+)\s*(?:$|[;|"″”]|''''|in)')
        ), 0)
    -- The unit of a range or list, such as 250-300 cm, follows its last number.
    FROM substring(lower(value), '^[\s0-9.,;|-]+([a-z]+|''''|[''′’"″”])') AS u (unit)
);

CREATE OR REPLACE FUNCTION osmq.width_m(tags jsonb) RETURNS real
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN tags ->> 'width' ~ '^[0-9]{1,3}(\.[0-9]{1,3})?$' THEN (tags ->> 'width')::real
    ELSE osmq_internal.parse_length_m(tags ->> 'width')
END;

COMMENT ON FUNCTION osmq.width_m IS
'The tagged width in metres, from a value in m, cm, mm, yards, feet or inches; of a list or range, the first.';

-- Returns true if every item of the semicolon-separated list is in items.
CREATE FUNCTION osmq_internal.is_list_subset(list text, items text[]) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN array_remove(string_to_array(replace(lower(list), ' ', ''), ';'), '') <@ items;

-- Returns true if the access value bars the public even from pushing a bicycle. A list must do so in every item.
CREATE FUNCTION osmq_internal.is_access_denied(value text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN value <> 'yes' AND osmq_internal.is_list_subset(value, '{no,private,agricultural,forestry,military,emergency}');

-- Returns true if the access value lets the public drive, ride or walk. A list must do so in one item.
CREATE FUNCTION osmq_internal.is_access_granted(value text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN value = 'yes' OR NOT osmq_internal.is_list_subset(
    value, '{no,private,agricultural,forestry,military,emergency,dismount,use_sidepath}'
);

-- Returns the access value for mode, ignoring the keys that end in :forward or :backward.
CREATE FUNCTION osmq_internal.get_undirected_access(tags jsonb, mode text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(
    -- The access tags of a way that does not exist describe its future or past state.
    CASE WHEN tags ->> 'highway' IN ('proposed', 'planned', 'construction', 'razed', 'demolished', 'removed') THEN 'no' END,
    CASE mode
        WHEN 'car' THEN coalesce(tags ->> 'motorcar', tags ->> 'motor_vehicle')
        WHEN 'bike' THEN tags ->> 'bicycle'
        WHEN 'foot' THEN tags ->> 'foot'
    END,
    -- access=yes on a footway does not admit cars, so the highway type takes precedence over the general keys.
    CASE
        WHEN mode = 'car' AND NOT osmq.is_road(tags ->> 'highway') THEN 'no'
        WHEN mode <> 'car' AND (tags ->> 'highway' LIKE 'motorway%' OR tags ->> 'motorroad' = 'yes') THEN 'no'
        WHEN coalesce(tags ->> 'highway', 'no') IN ('no', 'abandoned', 'raceway', 'busway', 'bus_guideway') THEN 'no'
        WHEN
            mode = 'bike' AND tags ->> 'highway' IN ('footway', 'pedestrian', 'steps', 'bridleway', 'corridor', 'platform')
            AND NOT osmq_internal.is_list_subset(coalesce(tags ->> 'access', 'yes'), '{no,private}')
            THEN 'dismount'
    END,
    CASE WHEN mode <> 'foot' THEN tags ->> 'vehicle' END,
    tags ->> 'access',
    'yes'
);

CREATE FUNCTION osmq_internal.has_directional_access(tags jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN tags ?| ARRAY[
    'access:forward', 'access:backward', 'vehicle:forward', 'vehicle:backward', 'motor_vehicle:forward',
    'motor_vehicle:backward', 'motorcar:forward', 'motorcar:backward', 'bicycle:forward', 'bicycle:backward',
    'foot:forward', 'foot:backward'
];

-- Returns the tags of one direction, without their suffix: {"bicycle": "no"} for bicycle:backward=no.
CREATE FUNCTION osmq_internal.get_directional_tags(tags jsonb, is_forward boolean) RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (
    SELECT coalesce(jsonb_object_agg(k.key, v.value) FILTER (WHERE v.value IS NOT NULL), '{}')
    FROM
        unnest('{access,vehicle,motor_vehicle,motorcar,bicycle,foot}'::text[]) AS k (key),
        jsonb_extract_path(tags, k.key || CASE WHEN is_forward THEN ':forward' ELSE ':backward' END) AS v (value)
);

-- Returns the access value for mode in one direction, ignoring oneway tags. A key for a more specific mode takes
-- precedence, and within one mode the directional key does.
CREATE FUNCTION osmq_internal.get_directional_access(tags jsonb, mode text, is_forward boolean) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN osmq_internal.has_directional_access(tags)
        THEN osmq_internal.get_undirected_access(tags || osmq_internal.get_directional_tags(tags, is_forward), mode)
    ELSE osmq_internal.get_undirected_access(tags, mode)
END;

CREATE FUNCTION osmq_internal.parse_oneway(value text) RETURNS smallint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN lower(value) IN ('yes', 'true', '1') THEN 1
    WHEN lower(value) IN ('-1', 'reverse') THEN -1
    WHEN lower(value) IN ('no', 'false', '0', 'reversible', 'alternating') THEN 0
END;

CREATE FUNCTION osmq_internal.get_vehicle_oneway(tags jsonb) RETURNS smallint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(
    osmq_internal.parse_oneway(tags ->> 'oneway'),
    (osmq.is_roundabout(tags) OR tags ->> 'highway' = 'motorway')::integer,
    0
);

-- Returns true if a cycle lane or track of the way itself runs against the one-way. The value of cycleway:*:oneway is
-- relative to the direction of the way, not to that of the traffic.
CREATE FUNCTION osmq_internal.has_contraflow_cycleway(tags jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN EXISTS (
    SELECT FROM unnest('{cycleway,cycleway:left,cycleway:right,cycleway:both}'::text[]) AS k (key)
    WHERE tags ->> k.key LIKE 'opposite%' OR (
        osmq_internal.parse_oneway(tags ->> (k.key || ':oneway')) <> osmq_internal.get_vehicle_oneway(tags)
        AND coalesce(tags ->> k.key, tags ->> 'cycleway:both', tags ->> 'cycleway', '') NOT IN ('no', 'none', 'separate')
    )
);

-- Returns osmq.oneway as the oneway and cycleway tags give it, ignoring directional access.
CREATE FUNCTION osmq_internal.get_tagged_oneway(tags jsonb, mode text) RETURNS smallint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE mode
    WHEN 'foot' THEN coalesce(osmq_internal.parse_oneway(tags ->> 'oneway:foot'), 0)
    WHEN 'bike'
        THEN coalesce(
            osmq_internal.parse_oneway(tags ->> 'oneway:bicycle'),
            CASE
                WHEN osmq_internal.get_vehicle_oneway(tags) = 0 OR osmq_internal.has_contraflow_cycleway(tags) THEN 0
                ELSE osmq_internal.get_vehicle_oneway(tags)
            END
        )
    ELSE osmq_internal.get_vehicle_oneway(tags)
END;

-- Returns osmq.oneway for a way with directional access tags, which can lift a one-way or imply one.
CREATE FUNCTION osmq_internal.get_directional_oneway(tags jsonb, mode text) RETURNS smallint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (
    SELECT
        CASE
            WHEN o.oneway <> 0 AND NOT coalesce(osmq_internal.is_access_granted(CASE mode
                WHEN 'car' THEN coalesce(c.contraflow ->> 'motorcar', c.contraflow ->> 'motor_vehicle', c.contraflow ->> 'vehicle')
                WHEN 'bike' THEN coalesce(c.contraflow ->> 'bicycle', c.contraflow ->> 'vehicle')
                WHEN 'foot' THEN c.contraflow ->> 'foot'
            END), FALSE) THEN o.oneway
            ELSE
                osmq_internal.is_access_denied(osmq_internal.get_directional_access(tags, mode, FALSE))::integer
                - osmq_internal.is_access_denied(osmq_internal.get_directional_access(tags, mode, TRUE))::integer
        END
    FROM
        osmq_internal.get_tagged_oneway(tags, mode) AS o (oneway),
        osmq_internal.get_directional_tags(tags, o.oneway < 0) AS c (contraflow)
);

CREATE OR REPLACE FUNCTION osmq.oneway(tags jsonb, mode text DEFAULT 'car') RETURNS smallint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN osmq_internal.has_directional_access(tags) THEN osmq_internal.get_directional_oneway(tags, mode)
    ELSE osmq_internal.get_tagged_oneway(tags, mode)
END;

COMMENT ON FUNCTION osmq.oneway IS
'1 along the way only, -1 against it only, 0 both; for car, bike or foot, by the oneway, cycleway and directional access tags. Untagged roundabouts and motorways are 1.';

-- Returns the most permissive access value among the directions that osmq.oneway allows.
CREATE FUNCTION osmq_internal.get_best_directional_access(tags jsonb, mode text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (
    SELECT a.value
    FROM unnest(ARRAY[1, -1]) AS d (direction), osmq_internal.get_directional_access(tags, mode, d.direction = 1) AS a (value)
    WHERE osmq_internal.get_directional_oneway(tags, mode) <> -d.direction
    ORDER BY osmq_internal.is_access_granted(a.value) DESC, d.direction DESC
    LIMIT 1
);

CREATE OR REPLACE FUNCTION osmq.access(tags jsonb, mode text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN osmq_internal.has_directional_access(tags) THEN osmq_internal.get_best_directional_access(tags, mode)
    ELSE osmq_internal.get_undirected_access(tags, mode)
END;

COMMENT ON FUNCTION osmq.access IS
'The access value for car, bike or foot: the most specific tag, or what the highway type implies. If the two directions differ, the more permissive one.';

CREATE OR REPLACE FUNCTION osmq.is_allowed(tags jsonb, mode text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN osmq_internal.is_access_granted(osmq.access(tags, mode));

COMMENT ON FUNCTION osmq.is_allowed IS 'True where the public may go by car, bike or foot, in at least one direction.';
