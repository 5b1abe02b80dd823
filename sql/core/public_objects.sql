-- needs: objects

-- The conditions are outside the union, so that a join can use each branch's indexes. The tag indexes are partial on
-- tags <> '{}'. A cast of geom to one SRID would hide the spatial indexes.
CREATE OR REPLACE VIEW osmq.objects AS
SELECT object_key, osm_type, osm_id, tags, version, edited_at, geom FROM (  -- noqa: ST05
    SELECT
        osmq.object_key('node', p.node_id) AS object_key, 'node' AS osm_type, p.node_id AS osm_id, p.tags,
        (SELECT n.version FROM osmq_data.nodes AS n WHERE n.node_id = p.node_id) AS version,
        (SELECT n.edited_at FROM osmq_data.nodes AS n WHERE n.node_id = p.node_id) AS edited_at,
        p.geom, TRUE AS is_listed
    FROM osmq_data.points AS p
    UNION ALL
    SELECT osmq.object_key('way', way_id), 'way', way_id, tags, version, edited_at, line, line IS NOT NULL
    FROM osmq_data.ways
    UNION ALL
    SELECT osmq.object_key('way', way_id), 'way', way_id, tags, version, edited_at, area, line IS NULL
    FROM osmq_data.ways
    UNION ALL
    SELECT osmq.object_key('relation', relation_id), 'relation', relation_id, tags, version, edited_at, area, TRUE
    FROM osmq_data.relations
) AS branches
WHERE is_listed AND tags <> '{}';

CALL osmq_internal.comment_on_view(
    'osmq.objects', 'Every tagged object. Conditions with ?, ?| or @> on tags, and spatial ones on geom, use indexes.',
    'object_key', 'A key made of osm_type and osm_id.',
    'osm_type', 'node, way or relation.',
    'osm_id', 'The OSM id.',
    'tags', 'All tags.',
    'version', 'The version of the object, if the file has it.',
    'edited_at', 'When that version was made, if the file has it.',
    'geom', 'A point, line or area in EPSG:4326; NULL for a relation that is no area, or a way without located nodes.'
);
CALL osmq_internal.grant_analyst_select('osmq.objects');

CREATE OR REPLACE FUNCTION osmq.is_path(highway text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN highway IN ('cycleway', 'footway', 'path', 'steps', 'pedestrian', 'bridleway');

COMMENT ON FUNCTION osmq.is_path IS 'True for the highway=* values of ways that are not for motor vehicles.';

CREATE OR REPLACE VIEW osmq.paths AS
SELECT
    way_id,
    highway,
    tags ->> 'name' AS name,
    osmq.oneway(tags, 'bike') AS oneway,
    osmq.maxspeed_kmh(tags) AS maxspeed_kmh,
    osmq.lanes(tags) AS lanes,
    osmq.length_m(line) AS length_m,
    coalesce(flaw = 'clipped', FALSE) AS clipped,
    version,
    edited_at,
    tags,
    line AS geom
FROM osmq_data.ways
WHERE osmq.is_path(highway) AND line IS NOT NULL AND tags <> '{}';

CALL osmq_internal.comment_on_view(
    'osmq.paths', 'Cycleways, footways, paths, steps, pedestrian streets and bridleways, with the columns of roads.',
    'way_id', 'The OSM way.',
    'highway', 'Its class as tagged.',
    'name', 'Its name.',
    'oneway', 'For bicycles: 1 along the way only, -1 against it only, 0 both.',
    'maxspeed_kmh', 'The speed limit, where it is tagged as a number.',
    'lanes', 'The number of lanes, where tagged.',
    'length_m', 'The length in metres of what is loaded.',
    'clipped', 'True if the file lacks some of its nodes.',
    'version', 'The version of the way, if the file has it.',
    'edited_at', 'When that version was made, if the file has it.',
    'tags', 'All tags.',
    'geom', 'The line. It has several parts only where nodes are missing.'
);
CALL osmq_internal.grant_analyst_select('osmq.paths');

-- No upgrade changes the content of this schema.
CREATE SCHEMA IF NOT EXISTS osmq_analysis;
COMMENT ON SCHEMA osmq_analysis IS 'For the analysts'' own views, tables and functions. They survive upgrades.';
CALL osmq_internal.declare_grant('analyst', 'USAGE, CREATE', 'SCHEMA osmq_analysis');
