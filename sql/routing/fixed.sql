-- noqa: disable=ST05

-- Returns true if the two sides of a gap share a node within 15 m of it. A side is its way, and the ways that are open
-- to mode and contain its node, so the result holds after a mapper has split, replaced or extended the way.
CREATE FUNCTION osmq_internal.are_ways_connected(
    first_way_id bigint, first_node_id bigint, second_way_id bigint, second_node_id bigint, gap geometry, mode text
) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH sides AS MATERIALIZED (
        SELECT w.way_id, w.node_ids, s.is_first, s.is_second
        FROM osmq_data.ways AS w
        CROSS JOIN LATERAL (
            SELECT
                w.way_id = first_way_id OR first_node_id = any(w.node_ids) AS is_first,
                w.way_id = second_way_id OR second_node_id = any(w.node_ids) AS is_second
        ) AS s
        WHERE (w.line && osmq.box_around(gap, 15) OR w.area && osmq.box_around(gap, 15)) AND CASE
            WHEN w.way_id IN (first_way_id, second_way_id) THEN TRUE
            WHEN (s.is_first OR s.is_second) AND osmq_internal.is_network_way(w.tags)
                THEN osmq_internal.get_way_access_level(w.tags, mode) > 0
        END
    )

    SELECT EXISTS (
        SELECT
        FROM sides AS a, sides AS b, unnest(a.node_ids) AS s (node_id)
        WHERE a.is_first AND b.is_second AND s.node_id = any(b.node_ids)
            -- A way that is on both sides by its id alone has its two ends at the gap.
            AND (a.way_id <> b.way_id OR first_way_id <> second_way_id OR cardinality(array_positions(a.node_ids, s.node_id)) > 1)
            AND (
                SELECT osmq_internal.make_node_point(n.lon_e7, n.lat_e7) && osmq.box_around(gap, 15)
                FROM osmq_data.nodes AS n
                WHERE n.node_id = s.node_id
            )
    );
END;

-- The findings whose ways were connected or redirected, or got the missing bridge. Ways that were only deleted or closed
-- to the mode are not fixed.
CREATE VIEW osmq_internal.routing_fixed AS
SELECT f.finding_id
FROM osmq_data.findings AS f
CROSS JOIN LATERAL (SELECT f.evidence #>> '{modes,0}' AS mode, (f.evidence ->> 'cut_off_way')::bigint AS cut_off_way_id) AS e
WHERE f.stage = 'routing' AND CASE
    WHEN f.kind = 'unconnected_junction' AND osmq_internal.are_ways_connected(
        f.osm_id, (f.evidence ->> 'node')::bigint, (f.evidence ->> 'other_way')::bigint,
        (f.evidence ->> 'other_node')::bigint, f.shape, e.mode
    ) THEN TRUE
    -- The gap is still there, although its ways may have been connected elsewhere.
    WHEN f.kind = 'unconnected_junction' AND EXISTS (
        SELECT FROM osmq_data.routing_faults AS r
        WHERE r.extent && osmq.box_around(f.geom, 5) AND r.gap && osmq.box_around(f.geom, 5)
    ) THEN FALSE
    WHEN f.evidence ->> 'fault' = 'missing_bridge'
        THEN EXISTS (
            SELECT FROM osmq_data.ways AS w
            WHERE w.highway IS NOT NULL AND (osmq.is_bridge(w.tags) OR osmq.is_tunnel(w.tags))
                AND st_dwithin(w.line, f.geom, 5e-5)
        )
    ELSE
        EXISTS (
            SELECT FROM osmq_data.ways AS w
            WHERE w.way_id = e.cut_off_way_id AND osmq_internal.is_network_way(w.tags)
                AND osmq_internal.get_way_access_level(w.tags, e.mode) = 2
        )
        AND NOT EXISTS (
            SELECT FROM osmq_data.routing_stranded_parts AS p
            WHERE p.way_ids @> ARRAY[e.cut_off_way_id] AND p.mode = e.mode
        )
        AND NOT osmq.is_near_edge(f.geom)
END;
