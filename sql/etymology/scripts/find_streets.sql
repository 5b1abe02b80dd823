-- Rebuilds the streets that have one of the names, or all streets if names is NULL. Returns the former's ids.
-- noqa: disable=ST05
CREATE TEMPORARY TABLE boundaries AS
SELECT (osmq_internal.resolve_redirects(ARRAY[qid]))[1] AS qid, admin_level, geom
FROM osmq_internal.subdivided_boundaries;
CREATE INDEX ON pg_temp.boundaries USING gist (geom);

WITH deleted_streets AS (
    DELETE FROM osmq_data.streets
    WHERE %(names)s::text[] IS NULL OR name = any(%(names)s::text[])
    RETURNING street_id
),

deleted_links AS (
    DELETE FROM osmq_data.street_links
    WHERE street_id IN (SELECT d.street_id FROM deleted_streets AS d)
)

DELETE FROM osmq_data.street_candidates
WHERE street_id IN (SELECT d.street_id FROM deleted_streets AS d);

INSERT INTO osmq_data.streets
WITH grouped AS (
    SELECT
        min(way_id) AS street_id,
        name,
        array_agg(way_id ORDER BY way_id) AS way_ids,
        array_agg(way_id ORDER BY way_id) FILTER (WHERE tag IS NULL) AS untagged_way_ids,
        mode() WITHIN GROUP (ORDER BY tag) AS tag,
        string_agg(DISTINCT tag, ';') AS tags,
        min(item_tag) AS item_tag,
        array_agg(DISTINCT name_tags) FILTER (WHERE name_tags IS NOT NULL) AS name_tags,
        st_collectionextract(st_collect(geom ORDER BY way_id), 2) AS geom
    FROM osmq_internal.clustered_ways
    WHERE %(names)s::text[] IS NULL OR name = any(%(names)s::text[])
    GROUP BY name, cluster_id
),

located AS MATERIALIZED (
    -- The point nearest the centroid, which lies on the street even across 180°.
    SELECT *, st_closestpoint(geom, st_centroid(geom)) AS anchor FROM grouped
)

SELECT
    s.street_id, p.lon, p.lat, osmq_internal.compute_street_cell_id(p.lon, p.lat),
    osmq_internal.compute_coarse_cell_id(p.lon, p.lat),
    osmq.fold(osmq.cell_id(p.lon, p.lat)), s.name, s.way_ids, coalesce(s.untagged_way_ids, '{}'), s.tag,
    coalesce(osmq_internal.parse_resolved_qids(s.tags), '{}'), (osmq_internal.parse_resolved_qids(s.item_tag))[1],
    coalesce(a.area_qids, '{}'), coalesce(a.town_qids, '{}'), s.geom,
    (
        SELECT coalesce(jsonb_object_agg(t.key, t.value ORDER BY t.value), '{}')
        FROM unnest(s.name_tags) AS w (tags), jsonb_each(w.tags) AS t
    )
FROM located AS s
CROSS JOIN LATERAL (SELECT st_x(s.anchor) AS lon, st_y(s.anchor) AS lat) AS p
CROSS JOIN LATERAL (
    SELECT
        array_agg(b.qid ORDER BY b.admin_level DESC NULLS FIRST, b.qid ASC) AS area_qids,
        array_agg(b.qid) FILTER (WHERE b.admin_level >= 6) AS town_qids
    FROM pg_temp.boundaries AS b
    WHERE st_intersects(b.geom, s.anchor)
) AS a;

DROP TABLE pg_temp.boundaries;
ANALYZE osmq_data.streets;

SELECT array(SELECT street_id FROM osmq_data.streets WHERE name = any(%(names)s::text[])) AS street_ids;
