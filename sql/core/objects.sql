-- needs: access, geography, tags

CREATE OR REPLACE FUNCTION osmq.object_key(osm_type text, osm_id bigint) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN osm_id * 4 + CASE osm_type WHEN 'node' THEN 1 WHEN 'way' THEN 2 WHEN 'relation' THEN 3 END;

COMMENT ON FUNCTION osmq.object_key IS 'One integer key for a node, way or relation.';

CREATE OR REPLACE FUNCTION osmq.osm_url(osm_type text, osm_id bigint) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN osm_id > 0 THEN 'https://www.openstreetmap.org/' || osm_type || '/' || osm_id::text END;

COMMENT ON FUNCTION osmq.osm_url IS 'The page of an object on osm.org; NULL for one that was never uploaded.';

CREATE VIEW osmq_internal.areas AS
SELECT 'way' AS osm_type, way_id AS osm_id, tags, area AS geom FROM osmq_data.ways
WHERE area IS NOT NULL
UNION ALL
SELECT 'relation' AS osm_type, relation_id AS osm_id, tags, area AS geom FROM osmq_data.relations
WHERE area IS NOT NULL;

-- All objects with a geometry. A condition on geom uses the index of each branch.
CREATE VIEW osmq_internal.objects AS
SELECT 'node' AS osm_type, node_id AS osm_id, tags, geom FROM osmq_data.points
UNION ALL
SELECT 'way' AS osm_type, way_id AS osm_id, tags, line AS geom FROM osmq_data.ways
WHERE line IS NOT NULL
UNION ALL
SELECT osm_type, osm_id, tags, geom FROM osmq_internal.areas;

-- Returns the tags of an object, or NULL if it is not on the map.
CREATE FUNCTION osmq_internal.get_object_tags(osm_type text, osm_id bigint) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE osm_type
    WHEN 'node' THEN (SELECT tags FROM osmq_data.points WHERE node_id = osm_id)
    WHEN 'way' THEN (SELECT tags FROM osmq_data.ways WHERE way_id = osm_id)
    WHEN 'relation' THEN (SELECT tags FROM osmq_data.relations WHERE relation_id = osm_id)
END;

CREATE FUNCTION osmq_internal.make_node_point(lon_e7 integer, lat_e7 integer) RETURNS geometry
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN st_point(lon_e7 / 1e7::float8, lat_e7 / 1e7::float8, 4326);

-- Uses the spatial indexes, so that a load need not index every node id of every way.
CREATE OR REPLACE FUNCTION osmq.ways_of_node(id bigint) RETURNS SETOF bigint
LANGUAGE sql STABLE PARALLEL SAFE SECURITY DEFINER ROWS 2
BEGIN ATOMIC
    SELECT w.way_id
    FROM osmq_data.nodes AS n, osmq_internal.make_node_point(n.lon_e7, n.lat_e7) AS p (geom), osmq_data.ways AS w
    WHERE n.node_id = id AND (w.line && p.geom OR w.area && p.geom) AND id = any(w.node_ids)
    UNION
    SELECT way_id FROM osmq_data.ways
    WHERE flaw IS NOT NULL AND node_ids @> ARRAY[id];
END;

COMMENT ON FUNCTION osmq.ways_of_node IS 'The ids of the ways that hold a node.';

CREATE OR REPLACE VIEW osmq.roads AS
SELECT
    way_id,
    highway,
    tags ->> 'name' AS name,
    osmq.oneway(tags) AS oneway,
    osmq.maxspeed_kmh(tags) AS maxspeed_kmh,
    osmq.lanes(tags) AS lanes,
    osmq.length_m(line) AS length_m,
    coalesce(flaw = 'clipped', FALSE) AS clipped,
    version,
    edited_at,
    tags,
    line AS geom
FROM osmq_data.ways
WHERE osmq.is_road(highway) AND line IS NOT NULL;

CALL osmq_internal.comment_on_view(
    'osmq.roads', 'Roads for motor vehicles, from motorways to tracks.',
    'way_id', 'The OSM way.',
    'highway', 'Its class as tagged.',
    'name', 'Its name.',
    'oneway', 'For cars: 1 along the way only, -1 against it only, 0 both.',
    'maxspeed_kmh', 'The speed limit, where it is tagged as a number.',
    'lanes', 'The number of lanes, where tagged.',
    'length_m', 'The length in metres of what is loaded.',
    'clipped', 'True if the file lacks some of its nodes.',
    'version', 'The version of the way, if the file has it.',
    'edited_at', 'When that version was made, if the file has it.',
    'tags', 'All tags.',
    'geom', 'The line. It has several parts only where nodes are missing.'
);
CALL osmq_internal.grant_analyst_select('osmq.roads');

CREATE OR REPLACE VIEW osmq.buildings AS
SELECT
    osmq.object_key(osm_type, osm_id) AS object_key,
    osm_type,
    osm_id,
    tags ->> 'building' AS building,
    tags ->> 'name' AS name,
    tags,
    geom
FROM osmq_internal.areas
WHERE tags ->> 'building' <> 'no';

CALL osmq_internal.comment_on_view(
    'osmq.buildings', 'Building outlines, from closed ways and multipolygons.',
    'object_key', 'A key made of osm_type and osm_id.',
    'osm_type', 'way or relation.',
    'osm_id', 'The OSM id.',
    'building', 'The value of building=*.',
    'name', 'Its name.',
    'tags', 'All tags.',
    'geom', 'The outline, made valid.'
);
CALL osmq_internal.grant_analyst_select('osmq.buildings');

CREATE OR REPLACE FUNCTION osmq.poi_category(tags jsonb) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(
    'amenity=' || (tags ->> 'amenity'), 'shop=' || (tags ->> 'shop'), 'tourism=' || (tags ->> 'tourism'),
    'leisure=' || (tags ->> 'leisure'), 'office=' || (tags ->> 'office'), 'craft=' || (tags ->> 'craft'),
    'healthcare=' || (tags ->> 'healthcare'), 'historic=' || (tags ->> 'historic')
);

COMMENT ON FUNCTION osmq.poi_category IS 'The key=value that makes an object a point of interest, or NULL.';

-- The candidates for POIs and places. The condition and the anchor are those of the indexes named *_landmarks.
CREATE VIEW osmq_internal.landmarks AS
SELECT * FROM (  -- noqa: ST05
    SELECT 'node' AS osm_type, node_id AS osm_id, tags, FALSE AS is_area, geom FROM osmq_data.points
    UNION ALL
    SELECT
        'way' AS osm_type, way_id AS osm_id, tags, area IS NOT NULL AS is_area,
        osmq.anchor(coalesce(line, area))::GEOMETRY (POINT, 4326) AS geom
    FROM osmq_data.ways
    UNION ALL
    SELECT
        'relation' AS osm_type, relation_id AS osm_id, tags, TRUE AS is_area,
        osmq.anchor(area)::GEOMETRY (POINT, 4326) AS geom
    FROM osmq_data.relations
) AS anchored
WHERE geom IS NOT NULL AND tags ?| '{amenity,shop,tourism,leisure,office,craft,healthcare,historic,place,boundary}';

CREATE OR REPLACE VIEW osmq.pois AS
SELECT
    osmq.object_key(osm_type, osm_id) AS object_key,
    osm_type,
    osm_id,
    osmq.poi_category(tags) AS category,
    tags ->> 'name' AS name,
    tags,
    geom
FROM osmq_internal.landmarks
WHERE osmq.poi_category(tags) IS NOT NULL;

CALL osmq_internal.comment_on_view(
    'osmq.pois', 'Points of interest: amenities, shops, tourism, leisure, offices, crafts, healthcare and history.',
    'object_key', 'A key made of osm_type and osm_id.',
    'osm_type', 'node, way or relation.',
    'osm_id', 'The OSM id.',
    'category', 'Its main tag, as key=value.',
    'name', 'Its name.',
    'tags', 'All tags.',
    'geom', 'A point on the object.'
);
CALL osmq_internal.grant_analyst_select('osmq.pois');

CREATE OR REPLACE VIEW osmq.places AS
SELECT
    osmq.object_key(osm_type, osm_id) AS object_key,
    osm_type,
    osm_id,
    coalesce(tags ->> 'place', 'administrative') AS place,
    tags ->> 'name' AS name,
    osmq_internal.parse_leading_number(tags ->> 'admin_level')::integer AS admin_level,
    tags ->> 'wikidata' AS qid,
    tags,
    geom
FROM osmq_internal.landmarks
WHERE tags ? 'name' AND (tags ? 'place' OR (tags ->> 'boundary' = 'administrative' AND is_area));

CALL osmq_internal.comment_on_view(
    'osmq.places', 'Named settlements, neighbourhoods and administrative areas.',
    'object_key', 'A key made of osm_type and osm_id.',
    'osm_type', 'node, way or relation.',
    'osm_id', 'The OSM id.',
    'place', 'The value of place=*, or "administrative".',
    'name', 'Its name.',
    'admin_level', 'Its administrative level, where tagged.',
    'qid', 'Its Wikidata id, where tagged.',
    'tags', 'All tags.',
    'geom', 'A point in the place.'
);
CALL osmq_internal.grant_analyst_select('osmq.places');

CREATE OR REPLACE VIEW osmq.boundaries AS
SELECT
    osmq.object_key(osm_type, osm_id) AS object_key,
    osm_type,
    osm_id,
    tags ->> 'name' AS name,
    osmq_internal.parse_leading_number(tags ->> 'admin_level')::integer AS admin_level,
    tags,
    geom
FROM osmq_internal.areas
WHERE tags ?| '{boundary,place}' AND tags ? 'name';

CALL osmq_internal.comment_on_view(
    'osmq.boundaries', 'The named boundaries and places whose outline is whole on the map.',
    'object_key', 'A key made of osm_type and osm_id.',
    'osm_type', 'way or relation.',
    'osm_id', 'The OSM id.',
    'name', 'Its name.',
    'admin_level', 'Its administrative level, where tagged.',
    'tags', 'All tags.',
    'geom', 'The outline.'
);
CALL osmq_internal.grant_analyst_select('osmq.boundaries');
