-- A measure is a sum over objects: a length in metres, or a count. A way adds its length to several measures.

CREATE FUNCTION osmq_internal.is_main_road(highway text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN split_part(highway, '_', 1) IN ('motorway', 'trunk', 'primary', 'secondary', 'tertiary');

-- Returns the attributes that a router for mode needs on a way of this class.
CREATE FUNCTION osmq_internal.list_needed_attributes(mode text, highway text) RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (
    SELECT
        array_remove(ARRAY[
            CASE WHEN highway <> 'service' THEN 'surface' END,
            CASE WHEN mode <> 'foot' AND s.is_street THEN 'maxspeed' END,
            CASE WHEN mode <> 'car' AND highway NOT IN ('service', 'track', 'path', 'bridleway') THEN 'lit' END,
            CASE WHEN mode = 'car' AND osmq_internal.is_main_road(highway) THEN 'lanes' END,
            CASE WHEN mode = 'bike' AND osmq_internal.is_main_road(highway) THEN 'cycleway' END,
            CASE WHEN mode = 'foot' AND s.is_street AND highway <> 'living_street' THEN 'sidewalk' END
        ], NULL)
    FROM (SELECT osmq.is_road(highway) AND highway NOT IN ('service', 'track') AS is_street) AS s
);

-- Returns the attributes that tags state, and the type of cycle infrastructure: protected, or else painted.
CREATE FUNCTION osmq_internal.list_tag_properties(tags jsonb) RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN array_remove(ARRAY[
    CASE WHEN tags ? 'surface' THEN 'surface' END,
    CASE WHEN tags ?| '{maxspeed,maxspeed:forward,maxspeed:backward,maxspeed:type}' THEN 'maxspeed' END,
    CASE WHEN tags ? 'lit' THEN 'lit' END,
    CASE WHEN tags ? 'lanes' THEN 'lanes' END,
    CASE WHEN tags ?| '{cycleway,cycleway:left,cycleway:right,cycleway:both}' THEN 'cycleway' END,
    CASE WHEN tags ?| '{sidewalk,sidewalk:left,sidewalk:right,sidewalk:both}' THEN 'sidewalk' END,
    CASE
        WHEN tags ->> 'highway' = 'cycleway' THEN 'protected'
        WHEN tags ->> 'bicycle' = 'designated' AND osmq.is_path(tags ->> 'highway') THEN 'protected'
        WHEN NOT tags ?| '{cycleway,cycleway:left,cycleway:right,cycleway:both}' THEN NULL
        WHEN
            ARRAY[tags ->> 'cycleway', tags ->> 'cycleway:left', tags ->> 'cycleway:right', tags ->> 'cycleway:both']
            && '{track,opposite_track}' THEN 'protected'
        WHEN
            ARRAY[tags ->> 'cycleway', tags ->> 'cycleway:left', tags ->> 'cycleway:right', tags ->> 'cycleway:both']
            && '{lane,opposite_lane}' THEN 'painted'
    END
], NULL);

-- Returns the measures of a road or path with these properties, which scripts/measure_ways.sql derives.
CREATE FUNCTION osmq_internal.list_way_measures(highway text, properties text[]) RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN array(
    SELECT CASE WHEN osmq.is_road(highway) THEN 'road' ELSE 'path' END
    UNION ALL
    SELECT p.name FROM unnest(properties) AS p (name)
    WHERE p.name ~ '^(car|bike|foot|dated|fresh)' OR (p.name IN ('protected', 'painted') AND 'bike' = any(properties))
    UNION ALL
    SELECT 'road_' || p.name FROM unnest(properties) AS p (name)
    WHERE osmq.is_road(highway) AND p.name ~ '^(surface$|maxspeed$|mapped_)'
    UNION ALL
    SELECT m.mode || '_' || a.key || s.suffix
    FROM
        unnest('{car,bike,foot}'::text[]) AS m (mode),
        unnest(osmq_internal.list_needed_attributes(m.mode, highway)) AS a (key),
        unnest(ARRAY['_needed', '', '_suggested']) AS s (suffix)
    WHERE m.mode = any(properties) AND (s.suffix = '_needed' OR a.key || s.suffix = any(properties))
);

-- Returns 2 where the public may travel by mode, 1 where it can only pass (a private way, a pushed bicycle, an area,
-- a platform or a ferry), and otherwise 0.
CREATE FUNCTION osmq_internal.get_mode_level(tags jsonb, mode text, is_line boolean) RETURNS integer
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
DECLARE
    highway text := tags ->> 'highway';
    access_value text;
BEGIN
    IF highway IS NULL THEN
        RETURN (mode <> 'car' OR tags ->> 'route' IS NOT DISTINCT FROM 'ferry')::integer;
    END IF;
    access_value := osmq.access(tags, mode);
    RETURN CASE
        WHEN access_value = 'no' THEN 0
        WHEN is_line AND (osmq.is_road(highway) OR osmq.is_path(highway)) AND osmq_internal.is_access_granted(access_value) THEN 2
        ELSE 1
    END;
END
$$;

-- Returns the ways with one of tag_keys that are within margin_m of the grid cells cell_ids, or anywhere for NULL.
CREATE FUNCTION osmq_internal.list_cell_ways(cell_ids bigint[], margin_m float8, tag_keys text[]) RETURNS SETOF osmq_data.ways
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM osmq_data.ways
    WHERE cell_ids IS NULL AND tags ?| tag_keys
    UNION ALL
    SELECT DISTINCT ON (w.way_id) w.*
    FROM (
        -- Overlapping boxes in one row of cells are merged, so that their ways are read once.
        SELECT (st_dump(st_union(osmq.box_around(osmq.cell_outline(c.cell_id), margin_m)))).geom AS box
        FROM unnest(cell_ids) AS c (cell_id)
        GROUP BY c.cell_id / 100000
    ) AS b, osmq_data.ways AS w
    WHERE cell_ids IS NOT NULL AND (w.line && b.box OR w.area && b.box) AND w.tags ?| tag_keys;
END;
