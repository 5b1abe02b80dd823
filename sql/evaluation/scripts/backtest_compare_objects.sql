-- A unit is a street (all highway ways of one name), or else one tagged object. It is on both maps.
ANALYZE pg_temp.later_objects;

CREATE TEMPORARY TABLE compared_objects ON COMMIT DROP AS
SELECT
    osm_type,
    osm_id,
    CASE
        WHEN osm_type = 'way' AND o.tags ?& '{highway,name}' THEN 'street/' || (o.tags ->> 'name')
        ELSE osm_type || '/' || osm_id
    END AS unit,
    osmq_internal.is_corrected(o.tags, l.tags) AS is_corrected,
    o.tags <> l.tags AS is_retagged,
    o.node_ids <> l.node_ids AS is_reshaped,
    l.tags AS later_tags
FROM osmq_internal.tagged_objects AS o
INNER JOIN pg_temp.later_objects AS l USING (osm_type, osm_id);

ANALYZE pg_temp.compared_objects;

SELECT count(DISTINCT unit) AS unit_count, count(DISTINCT unit) FILTER (WHERE is_corrected) AS corrected_count
FROM pg_temp.compared_objects;
