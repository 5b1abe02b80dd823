-- Per stranded part that has any, by its 1-based index in the array parameters: the addresses and POIs that it cuts off.
-- Those are within 40 m of its lines, and no other way of the mode is nearer.
WITH nearby AS MATERIALIZED (
    SELECT DISTINCT ON (p.index, o.osm_type, o.osm_id)
        p.index, p.mode, o.tags, o.point, st_distance(o.point, l.geom) AS degrees, st_closestpoint(l.geom, o.point) AS nearest
    FROM
        unnest(%(lines)s::text[]::geometry[], %(modes)s::text[]) WITH ORDINALITY AS p (lines, mode, index),
        st_dump(st_setsrid(p.lines, 4326)) AS l,
        LATERAL (
            SELECT osm_type, osm_id, tags, st_centroid(geom) AS point FROM osmq_internal.objects
            WHERE geom && osmq.box_around(l.geom, 40) AND osm_type <> 'relation'
                AND (tags ? 'addr:housenumber' OR tags ? 'name' AND tags ?| '{amenity,shop,tourism,office,craft,healthcare}')
            OFFSET 0  -- noqa: AM09
        ) AS o
    ORDER BY p.index, o.osm_type, o.osm_id, degrees
)

SELECT
    n.index,
    count(*) FILTER (WHERE n.tags ? 'addr:housenumber') AS address_count,
    count(osmq.poi_category(n.tags)) FILTER (WHERE n.tags ? 'name') AS poi_count
FROM nearby AS n
WHERE CASE WHEN st_dwithin(n.point::geography, n.nearest::geography, 40, FALSE) THEN NOT EXISTS (
    SELECT FROM osmq_data.ways AS w
    WHERE w.highway IS NOT NULL AND (n.mode <> 'car' OR osmq.is_road(w.highway)) AND st_dwithin(w.line, n.point, 0.99 * n.degrees)
) END
GROUP BY n.index;
