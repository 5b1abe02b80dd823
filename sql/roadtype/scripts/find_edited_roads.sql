-- Returns the ids of the roads near the edits and near reviewed_ids, of the deleted roads, of the ways in the affected
-- streets, and of the context on which their features depend.
DROP TABLE IF EXISTS pg_temp.edited_roads, pg_temp.scope;

CREATE TEMPORARY TABLE edited_roads ON COMMIT DROP AS
SELECT DISTINCT r.way_id, r.geom, osmq_internal.get_street_key(r.way_id, r.tags) AS street_key
FROM (
    SELECT osm_type, tags, geom FROM osmq_internal.list_edits_since(%(since)s)
    UNION ALL
    SELECT 'way', tags, line FROM osmq_data.ways
    WHERE way_id = any(%(reviewed_ids)s::bigint[])
) AS e
INNER JOIN osmq.roads AS r ON r.geom && osmq.box_around(e.geom, 30) AND st_dwithin(r.geom, e.geom, 0.0004)
WHERE osmq.is_road(e.tags ->> 'highway') OR e.tags ? 'building' OR e.osm_type = 'node';

-- A site is scored as a whole.
INSERT INTO pg_temp.edited_roads
SELECT r.way_id, r.geom, osmq_internal.get_street_key(r.way_id, r.tags) AS street_key
FROM osmq_data.road_scores AS member
INNER JOIN osmq.roads AS r USING (way_id)
WHERE member.site_id = any(array(
    SELECT s.site_id FROM osmq_data.road_scores AS s
    WHERE s.way_id = any(array(
        SELECT way_id FROM pg_temp.edited_roads
        UNION
        SELECT osm_id FROM osmq_internal.list_edits_since(%(since)s)
        WHERE osm_type = 'way'
    ))
))
AND r.way_id NOT IN (SELECT e.way_id FROM pg_temp.edited_roads AS e);

ANALYZE pg_temp.edited_roads;

CREATE TEMPORARY TABLE scope ON COMMIT DROP AS
WITH nearby AS (
    SELECT DISTINCT r.way_id, osmq_internal.get_street_key(r.way_id, r.tags) AS street_key
    FROM pg_temp.edited_roads AS e
    INNER JOIN osmq.roads AS r ON r.geom && osmq.box_around(e.geom, 150) AND st_dwithin(r.geom, e.geom, 0.002)
),

same_key AS (
    SELECT way_id FROM nearby
    WHERE street_key IN (SELECT e.street_key FROM pg_temp.edited_roads AS e)
),

streets AS (
    SELECT way_id FROM same_key
    UNION
    SELECT other.way_id
    FROM osmq_data.road_streets AS s
    INNER JOIN osmq_data.road_streets AS other USING (street_id)
    WHERE s.way_id = any(array(SELECT way_id FROM same_key))
)

SELECT
    array(SELECT way_id FROM pg_temp.edited_roads ORDER BY way_id) AS edited_ids,
    array(
        SELECT osm_id FROM osmq_internal.list_edits_since(%(since)s)
        WHERE osm_type = 'way' AND osmq.is_road(tags ->> 'highway')
        EXCEPT
        SELECT way_id FROM pg_temp.edited_roads
    ) AS deleted_ids,
    array(SELECT way_id FROM streets) AS street_way_ids,
    array(
        SELECT way_id FROM nearby
        UNION
        SELECT way_id FROM streets
    ) AS context_ids;

SELECT * FROM pg_temp.scope;
