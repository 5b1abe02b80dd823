-- The given nodes, ways and relations, and the nodes of the ways, in the order of an OSM file.
WITH node_ids AS (
    SELECT unnest(%(node)s::bigint[]) AS node_id
    UNION
    SELECT unnest(node_ids) AS node_id FROM osmq_data.ways
    WHERE way_id = any(%(way)s::bigint[])
)

SELECT
    1 AS type_order, 'node' AS osm_type, node_id AS osm_id, n.version, coalesce(p.tags, '{}') AS tags,
    jsonb_build_object(
        'lon', (n.lon_e7 / 1e7)::numeric(10, 7)::text, 'lat', (n.lat_e7 / 1e7)::numeric(10, 7)::text
    ) AS coordinates,
    '[]'::jsonb AS children
FROM node_ids
INNER JOIN osmq_data.nodes AS n USING (node_id)
LEFT JOIN osmq_data.points AS p USING (node_id)
UNION ALL
SELECT
    2 AS type_order, 'way' AS osm_type, way_id AS osm_id, version, tags, '{}' AS coordinates,
    to_jsonb(array(SELECT jsonb_build_object('ref', unnest(node_ids)::text))) AS children
FROM osmq_data.ways
WHERE way_id = any(%(way)s::bigint[])
UNION ALL
SELECT
    3 AS type_order, 'relation' AS osm_type, r.relation_id AS osm_id, r.version, r.tags, '{}' AS coordinates,
    to_jsonb(array(
        SELECT jsonb_build_object('type', m.member_type, 'ref', m.member_id::text, 'role', m.role)
        FROM osmq_data.relation_members AS m
        WHERE m.relation_id = r.relation_id
        ORDER BY m.seq
    )) AS children
FROM osmq_data.relations AS r
WHERE r.relation_id = any(%(relation)s::bigint[])
ORDER BY type_order, osm_id;
