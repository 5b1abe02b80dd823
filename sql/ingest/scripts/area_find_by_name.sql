-- Returns the boundaries with this name or relation/ID. If there is none, returns a circle around each place node.
WITH named AS (
    SELECT osm_type || '/' || osm_id AS key, tags, geom
    FROM (
        SELECT osm_type, osm_id, tags, geom FROM osmq.boundaries
        UNION ALL
        SELECT osm_type, osm_id, tags, geom FROM osmq.places
        WHERE osm_type = 'node'
    ) AS candidates
    WHERE lower(%(name)s) IN (lower(tags ->> 'name'), lower(tags ->> 'name:en'), osm_type || '/' || osm_id)
)

SELECT
    key,
    tags,
    CASE
        WHEN st_dimension(geom) = 2 THEN geom
        ELSE st_buffer(geom::geography, CASE tags ->> 'place' WHEN 'city' THEN 10000 WHEN 'town' THEN 3000 ELSE 1000 END)::geometry
    END AS geom
FROM named
WHERE st_dimension(geom) = (SELECT max(st_dimension(other.geom)) FROM named AS other)
ORDER BY key;
