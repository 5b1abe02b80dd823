CREATE VIEW osmq_internal.tagged_objects AS
SELECT 'node' AS osm_type, node_id AS osm_id, tags, NULL::bigint[] AS node_ids FROM osmq_data.points
UNION ALL
SELECT 'way' AS osm_type, way_id AS osm_id, tags, node_ids FROM osmq_data.ways
WHERE tags <> '{}'
UNION ALL
SELECT 'relation' AS osm_type, relation_id AS osm_id, tags, NULL AS node_ids FROM osmq_data.relations;

-- Returns true if one of the measured keys changed or lost its value. Provisional values are refined, not corrected.
CREATE FUNCTION osmq_internal.is_corrected(tags jsonb, later_tags jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN tags <> later_tags AND EXISTS (
    SELECT FROM jsonb_each_text(tags) AS t
    WHERE
        t.key IN (
            'highway', 'name', 'ref', 'oneway', 'maxspeed', 'lanes', 'surface', 'bridge', 'tunnel', 'layer', 'junction',
            'service', 'tracktype', 'building', 'amenity', 'shop', 'tourism', 'leisure', 'landuse', 'natural',
            'waterway', 'power', 'addr:street', 'addr:postcode', 'addr:city'
        )
        AND t.value IS DISTINCT FROM later_tags ->> t.key
        AND t.value NOT IN ('construction', 'proposed') AND (t.key, t.value) <> ('building', 'yes')
);
