-- The boxes in which faults may have changed: around edits to the network, and around the faults whose surroundings
-- or detour were edited. An island's link is at most 200 m long.
WITH states AS MATERIALIZED (SELECT * FROM osmq_internal.list_edits_since(%(since_edit_count)s)),

-- The objects whose edits changed only tags that routing ignores. A node can be replaced without a change of geometry.
retagged AS MATERIALIZED (
    SELECT s.osm_type, s.osm_id FROM states AS s
    WHERE s.osm_type = 'way' AND s.tags ? 'highway'
    GROUP BY s.osm_type, s.osm_id
    HAVING
        count(DISTINCT s.tags) = count(*) AND count(*) = 2
        AND count(DISTINCT jsonb_build_array(osmq_internal.filter_routing_tags(s.tags), s.tags -> 'name', s.geom::text)) = 1
        AND (
            SELECT l.old_refs = l.new_refs FROM osmq_data.edit_log AS l
            WHERE l.osm_id = s.osm_id AND l.osm_type = s.osm_type
            ORDER BY l.batch_id + 0 DESC LIMIT 1
        )
),

edits AS MATERIALIZED (
    SELECT
        e.geom,
        CASE e.osm_type WHEN 'node' THEN osmq_internal.is_network_point(e.tags) ELSE osmq_internal.is_network_way(e.tags) END
            AS is_network,
        e.tags ?| '{barrier,building,waterway,natural,railway}' AS is_obstacle
    FROM states AS e
    WHERE e.geom IS NOT NULL AND (e.osm_type, e.osm_id) NOT IN (SELECT r.osm_type, r.osm_id FROM retagged AS r)
    UNION ALL
    SELECT w.line AS geom, TRUE AS is_network, FALSE AS is_obstacle
    FROM states AS e
    INNER JOIN osmq_data.relation_members AS m ON m.relation_id = e.osm_id AND m.member_type = 'way'
    INNER JOIN osmq_data.ways AS w ON w.way_id = m.member_id
    WHERE e.osm_type = 'relation' AND e.tags ->> 'type' = 'restriction' AND w.line IS NOT NULL
)

SELECT osmq.box_around(geom, 200) AS box FROM edits
WHERE is_network
UNION
SELECT f.extent AS box
FROM edits AS e
INNER JOIN osmq_data.routing_faults AS f ON f.extent && osmq.box_around(e.geom, 2500)
WHERE e.is_network AND (f.extent && e.geom OR st_dwithin(f.detour, e.geom, 0.0001))
    OR e.is_obstacle AND st_intersects(f.gap, e.geom)
UNION
-- A deleted turn restriction has no members left, so the traps that no one-way explains are checked again.
SELECT extent AS box FROM osmq_data.routing_faults
WHERE fault_type = 'trap' AND oneway_edit IS NULL AND EXISTS (
    SELECT FROM states AS e
    WHERE e.tags ->> 'type' = 'restriction'
);
