-- One row per fault, in the order of the array parameters: what lies in its gap.
WITH faults AS MATERIALIZED (
    SELECT u.index, u.way_id, u.other_way_id, u.node_id, u.other_node_id, u.mode, u.is_stranded, st_setsrid(u.gap, 4326) AS gap
    FROM unnest(
        %(gap)s::text[]::geometry[], %(is_stranded)s::boolean[], %(way_id)s::bigint[], %(other_way_id)s::bigint[],
        %(node_id)s::bigint[], %(other_node_id)s::bigint[], %(mode)s::text[]
    ) WITH ORDINALITY AS u (gap, is_stranded, way_id, other_way_id, node_id, other_node_id, mode, index)
)

SELECT
    g.*,
    -- The logarithm of the way's age in years; 0 if it is unknown.
    coalesce((
        SELECT log(least(greatest(date_part('day', m.data_date - w.edited_at), 30), 2000) / 365)
        FROM osmq_data.ways AS w, osmq_data.map AS m
        WHERE w.way_id = f.way_id AND w.edited_at BETWEEN '2004-01-01Z' AND m.data_date
    ), 0) AS log_age,
    NOT f.is_stranded
    AND osmq_internal.are_ways_connected(f.way_id, f.node_id, f.other_way_id, f.other_node_id, f.gap, f.mode) AS is_connected
FROM faults AS f
CROSS JOIN LATERAL (
    SELECT
        bool_or(
            o.tags ->> 'barrier' NOT IN ('kerb', 'no') AND st_dwithin(o.outline, f.gap, 1e-7)
            OR o.tags ->> 'natural' = 'cliff'
        ) IS TRUE AS crosses_barrier,
        bool_or(
            o.tags ->> 'natural' IN ('water', 'coastline')
            OR (o.tags ? 'waterway' OR o.tags ->> 'railway' IN ('rail', 'light_rail', 'subway')) AND NOT osmq.is_tunnel(o.tags)
        ) IS TRUE AS crosses_water_or_rail,
        bool_or(o.tags ->> 'building' NOT IN ('no', 'roof')) IS TRUE AS touches_building,
        bool_or(o.tags ->> 'amenity' IN ('parking', 'fuel')) IS TRUE AS is_in_parking,
        bool_or(
            st_dimension(o.geom) = 2 AND osmq_internal.is_network_way(o.tags)
            AND st_dwithin(o.geom, st_geometryn(st_points(f.gap), 1), 1e-7)
        ) IS TRUE AS is_in_open_area
    FROM (
        SELECT tags, geom, CASE WHEN st_dimension(geom) = 2 THEN st_boundary(geom) ELSE geom END AS outline
        FROM osmq_internal.objects
        WHERE osm_type <> 'node' AND geom && st_expand(f.gap, 1e-7)
            AND (
                tags ?| '{barrier,waterway,railway,building,amenity,man_made,public_transport}'
                OR tags ->> 'natural' IN ('water', 'coastline', 'cliff') OR tags ? 'highway' AND st_dimension(geom) = 2
            )
            AND st_dwithin(geom, f.gap, 1e-7)
    ) AS o
) AS g
ORDER BY f.index;
