-- Functions that all vector tiles share. A tile's extent is 4096 units, and its buffer is 64.

-- Returns the buffered tile in degrees, for index scans. In a subquery, it is evaluated once instead of per row.
CREATE FUNCTION osmq_internal.get_tile_box(z integer, x integer, y integer) RETURNS geometry
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN st_makeenvelope(
    (x - 1 / 64.0) * 360 / 2 ^ z - 180, degrees(atan(sinh(pi() * (1 - 2 * (y + 65 / 64.0) / 2 ^ z)))),
    (x + 65 / 64.0) * 360 / 2 ^ z - 180, degrees(atan(sinh(pi() * (1 - 2 * (y - 1 / 64.0) / 2 ^ z)))), 4326
);

-- Returns a pixel's height in degrees, on a tile that is rendered 512 pixels wide.
CREATE FUNCTION osmq_internal.get_pixel_height(z integer, y integer) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN 360 / 2 ^ z / 512 / cosh(pi() * (1 - 2 * (y + 0.5) / 2 ^ z));

-- Simplifies before projecting, which is the costly step. Zoom 16 is also overzoomed, so its tolerance is lower.
CREATE FUNCTION osmq_internal.project_to_tile(geom geometry, z integer, x integer, y integer) RETURNS geometry
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN st_asmvtgeom(
    st_transform(st_simplify(geom, osmq_internal.get_pixel_height(z, y) / CASE WHEN z < 16 THEN 2 ELSE 16 END, TRUE), 3857),
    st_tileenvelope(z, x, y), 4096, 64
);

-- From this zoom on, each line is a feature with its id and name. Below it, lines with equal style are merged.
CREATE FUNCTION osmq_internal.is_detail_zoom(z integer) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN z >= 14;

-- Rounds down to a multiple of 0.05. A ramp's bounds must be such multiples.
CREATE FUNCTION osmq_internal.round_to_legend_step(fraction float8) RETURNS real
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN floor(fraction * 20 + 1e-6) / 20;

-- Rounds down. It uses floating point, because a numeric logarithm would double a tile's time.
CREATE FUNCTION osmq_internal.round_to_power_of_two(amount integer) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN 1 << floor(ln(amount + 0.5::float8) / ln(2::float8))::integer;

-- Returns the roads and paths that are rendered at zoom z.
CREATE FUNCTION osmq_internal.list_tile_highways(z integer, x integer, y integer)
RETURNS TABLE (way_id bigint, highway text, name text, geom geometry)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT way_id, highway, NULL AS name, line FROM osmq_data.ways
    WHERE z < 13 AND highway IN ('motorway', 'trunk', 'primary') AND line && (SELECT osmq_internal.get_tile_box(z, x, y))
    UNION ALL
    SELECT way_id, highway, NULL AS name, line FROM osmq_data.ways
    WHERE z BETWEEN 10 AND 12 AND highway IN ('secondary', 'tertiary') AND line && (SELECT osmq_internal.get_tile_box(z, x, y))
    UNION ALL
    SELECT way_id, highway, CASE WHEN osmq_internal.is_detail_zoom(z) THEN tags ->> 'name' END AS name, line
    FROM osmq_data.ways
    WHERE
        z >= 13 AND line && (SELECT osmq_internal.get_tile_box(z, x, y))
        AND (osmq.is_road(highway) OR (z >= 15 AND highway NOT IN ('proposed', 'corridor', 'elevator', 'platform')));
END;

CREATE TABLE osmq_internal.tile_layers (layer text PRIMARY KEY);

-- Registers osmq.LAYER_tile with the web server, and grants it to the tiles role. Martin reads the comment as TileJSON.
CREATE PROCEDURE osmq_internal.declare_tiles(layer text, description text)
LANGUAGE plpgsql AS $$
DECLARE
    tile_function text := format('FUNCTION osmq.%I', layer || '_tile');
BEGIN
    INSERT INTO osmq_internal.tile_layers VALUES (layer);
    CALL osmq_internal.declare_grant('tiles', 'EXECUTE', tile_function);
    -- JIT compilation and starting parallel workers each take longer than computing a tile.
    EXECUTE format('ALTER %s SECURITY DEFINER SET jit = off SET max_parallel_workers_per_gather = 0', tile_function);
    EXECUTE format('COMMENT ON %s IS %L', tile_function, json_build_object(
        'description', description,
        'attribution', '<a href="https://www.openstreetmap.org/copyright">© OpenStreetMap contributors</a>'
    ));
END
$$;
