-- needs: wikidata, grids

-- Returns the tags besides name that may identify a street's namesake, or NULL if there are none.
CREATE FUNCTION osmq_internal.select_name_tags(tags jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN (
    SELECT jsonb_object_agg(t.key, t.value) FROM jsonb_each(tags) AS t
    WHERE t.key LIKE 'name:__' OR t.key IN ('official_name', 'name:etymology', 'name:etymology:wikipedia')
);

-- The named highways and squares. tag is name:etymology:wikidata and item_tag is wikidata, of the way or its relation.
CREATE VIEW osmq_internal.named_ways AS
SELECT
    w.way_id,
    (w.tags ->> 'name') COLLATE "C" AS name,
    coalesce(w.tags ->> 'name:etymology:wikidata', r.tag) AS tag,
    coalesce(w.tags ->> 'wikidata', r.item_tag) AS item_tag,
    coalesce(w.line, st_multi(st_boundary(w.area))) AS geom,
    osmq_internal.select_name_tags(coalesce(r.tags || w.tags, w.tags)) AS name_tags
FROM osmq_data.ways AS w
LEFT JOIN (
    SELECT
        m.member_id AS way_id, min(r.tags ->> 'name:etymology:wikidata') AS tag, min(r.tags ->> 'wikidata') AS item_tag,
        (array_agg(r.tags ORDER BY r.relation_id))[1] AS tags
    FROM osmq_data.relations AS r
    INNER JOIN osmq_data.relation_members AS m USING (relation_id)
    WHERE r.tags ->> 'type' IN ('associatedStreet', 'street') AND m.member_type = 'way'
    GROUP BY m.member_id
) AS r USING (way_id)
WHERE
    w.tags ? 'name' AND (w.line IS NOT NULL OR w.area IS NOT NULL)
    AND (
        w.highway NOT IN ('platform', 'bus_stop', 'proposed', 'services', 'rest_area', 'corridor', 'elevator')
        OR w.tags ->> 'place' = 'square'
    );

-- Clusters the ways of each name by single linkage at 400 m. A name and a cluster_id identify a street.
CREATE VIEW osmq_internal.clustered_ways AS
SELECT
    way_id, name, tag, item_tag, name_tags, geom,
    st_clusterdbscan(
        osmq.in_metres(CASE WHEN crosses_180 THEN st_shiftlongitude(geom) ELSE geom END, latitude), 400, 1
    ) OVER (PARTITION BY name) AS cluster_id
FROM (
    SELECT
        *,
        avg(st_ymin(geom)) OVER same_name AS latitude,
        max(st_xmin(geom)) OVER same_name - min(st_xmin(geom)) OVER same_name > 350 AS crosses_180
    FROM osmq_internal.named_ways
    WINDOW same_name AS (PARTITION BY name)
) AS w;

-- Subdivided, because point-in-polygon tests are slow on boundaries with thousands of vertices.
CREATE VIEW osmq_internal.subdivided_boundaries AS
SELECT
    (osmq_internal.parse_qids(tags ->> 'wikidata'))[1] AS qid,
    osmq_internal.parse_leading_number(tags ->> 'admin_level') AS admin_level,
    st_subdivide(geom, 64) AS geom
FROM osmq_internal.areas
WHERE tags ->> 'boundary' = 'administrative' AND tags ->> 'wikidata' ~ '^Q[0-9]{1,15}$';

-- The input of the online search, which runs before a refresh has built the streets.
CREATE VIEW osmq_internal.way_names AS
SELECT
    way_id AS street_id, st_xmin(geom) AS lon, st_ymin(geom) AS lat, name, tag, item_tag,
    coalesce(name_tags, '{}') AS name_tags
FROM osmq_internal.named_ways;
