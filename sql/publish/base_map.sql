-- needs: tiles

CREATE FUNCTION osmq_internal.classify_land_cover(tags jsonb) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN tags ->> 'natural' = 'water' OR tags ->> 'waterway' = 'riverbank' OR tags ->> 'landuse' = 'reservoir'
        THEN 'water'
    WHEN
        tags ->> 'natural' = 'wood' OR tags ->> 'landuse' IN ('forest', 'cemetery', 'recreation_ground')
        OR tags ->> 'leisure' IN ('park', 'garden', 'golf_course', 'pitch') THEN 'green'
    WHEN tags ->> 'landuse' IN ('residential', 'commercial', 'retail', 'industrial') THEN 'built'
    WHEN tags ->> 'building' <> 'no' THEN 'building'
END;

-- Returns the areas that cover at least a few pixels. Below zoom 15, it returns the 300 largest.
CREATE FUNCTION osmq_internal.list_tile_areas(z integer, x integer, y integer)
RETURNS TABLE (cover text, geom geometry)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT osmq_internal.classify_land_cover(a.tags) AS cover, a.area
    FROM (
        SELECT tags, area FROM osmq_data.ways
        WHERE z BETWEEN 9 AND 14 AND area && (SELECT osmq_internal.get_tile_box(z, x, y)) AND st_area(area) > 4e-6
        UNION ALL
        SELECT tags, area FROM osmq_data.ways
        WHERE z >= 15 AND area && (SELECT osmq_internal.get_tile_box(z, x, y))
        UNION ALL
        SELECT tags, area FROM osmq_data.relations
        WHERE z >= 9 AND area && (SELECT osmq_internal.get_tile_box(z, x, y)) AND (z >= 15 OR NOT tags ? 'building')
    ) AS a
    WHERE
        osmq_internal.classify_land_cover(a.tags) IS NOT NULL
        AND (z >= 15 OR st_area(a.area) > (SELECT 60 * osmq_internal.get_pixel_height(z, y) ^ 2))
    ORDER BY st_area(a.area) DESC
    LIMIT CASE WHEN z < 15 THEN 300 END;
END;

CREATE FUNCTION osmq_internal.list_tile_lines(z integer, x integer, y integer)
RETURNS TABLE (class text, geom geometry)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT 'river' AS class, line FROM osmq_data.ways
    WHERE
        z >= 7 AND highway IS NULL AND line && (SELECT osmq_internal.get_tile_box(z, x, y))
        AND (tags @> '{"waterway": "river"}' OR tags @> '{"natural": "coastline"}')
    UNION ALL
    SELECT CASE WHEN tags ? 'railway' THEN 'rail' ELSE 'stream' END AS class, line FROM osmq_data.ways
    WHERE
        z >= 13 AND highway IS NULL AND line && (SELECT osmq_internal.get_tile_box(z, x, y)) AND NOT osmq.is_tunnel(tags)
        AND (tags ->> 'waterway' IN ('canal', 'stream') OR tags ->> 'railway' IN ('rail', 'light_rail', 'subway'));
END;

CREATE OR REPLACE FUNCTION osmq.base_tile(z integer, x integer, y integer) RETURNS bytea
LANGUAGE sql STABLE
RETURN (
    SELECT st_asmvt(t, 'coverage') FROM (
        SELECT osmq_internal.project_to_tile(coverage, z, x, y) AS geom FROM osmq_data.map
        WHERE coverage && (SELECT osmq_internal.get_tile_box(z, x, y))
    ) AS t
) || (
    SELECT st_asmvt(t, 'areas') FROM (
        SELECT a.cover, osmq_internal.project_to_tile(a.geom, z, x, y) AS geom FROM osmq_internal.list_tile_areas(z, x, y) AS a
    ) AS t
) || (
    SELECT st_asmvt(t, 'lines') FROM (
        SELECT l.class, osmq_internal.project_to_tile(st_collectionextract(st_collect(l.geom), 2), z, x, y) AS geom
        FROM osmq_internal.list_tile_lines(z, x, y) AS l
        GROUP BY l.class
    ) AS t
) || (
    SELECT st_asmvt(t, 'highways') FROM (
        SELECT h.highway, h.name, osmq_internal.project_to_tile(st_collectionextract(st_collect(h.geom), 2), z, x, y) AS geom
        FROM osmq_internal.list_tile_highways(z, x, y) AS h
        GROUP BY h.highway, h.name
    ) AS t
) || (
    SELECT st_asmvt(t, 'places') FROM (
        SELECT p.tags ->> 'name' AS name, k.first_zoom, osmq_internal.project_to_tile(p.geom, z, x, y) AS geom
        FROM osmq_data.points AS p
        INNER JOIN (
            VALUES ('city', 4), ('town', 8), ('village', 10), ('suburb', 11), ('quarter', 13), ('hamlet', 13),
            ('neighbourhood', 14)
        ) AS k (place, first_zoom) ON k.place = p.tags ->> 'place'
        WHERE p.tags ? 'place' AND p.tags ? 'name' AND k.first_zoom <= z AND p.geom && (SELECT osmq_internal.get_tile_box(z, x, y))
        ORDER BY k.first_zoom, p.node_id
        LIMIT 100
    ) AS t
);

CALL osmq_internal.declare_tiles(
    'base', 'A plain base map from the loaded data, in the layers coverage, areas, lines, highways and places.'
);
