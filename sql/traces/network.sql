-- The part of the shared network (core/network.sql) on which traces are matched, and the matcher's penalties on it.

-- Returns the 0.01° cells that cover trace_ids (NULL: all traces) with a margin of 300 m.
CREATE FUNCTION osmq_internal.list_trace_cells(trace_ids bigint[]) RETURNS TABLE (cell geometry)
LANGUAGE sql STABLE ROWS 100
BEGIN ATOMIC
    WITH boxes AS MATERIALIZED (
        SELECT
            osmq.box_around(
                CASE WHEN st_xmax(geom) - st_xmin(geom) > 180 THEN st_shiftlongitude(geom) ELSE geom END, 300
            ) AS box
        FROM osmq_data.trace_slices
        WHERE trace_ids IS NULL OR trace_id = any(trace_ids)
    ),

    cells AS (
        SELECT DISTINCT mod(xs.x + 54000, 36000) - 18000 AS x, ys.y
        FROM
            boxes AS b,
            generate_series(floor(st_xmin(b.box) * 100)::integer, floor(st_xmax(b.box) * 100)::integer) AS xs (x),
            generate_series(floor(st_ymin(b.box) * 100)::integer, floor(st_ymax(b.box) * 100)::integer) AS ys (y)
    )

    SELECT st_makeenvelope(x / 100.0, y / 100.0, (x + 1) / 100.0, (y + 1) / 100.0, 4326) AS cell FROM cells;
END;

-- Returns true if using the way violates its access tags. The values dismount and use_sidepath only add a penalty.
CREATE FUNCTION osmq_internal.is_closed_to(tags jsonb, mode text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN osmq_internal.is_access_denied(osmq.access(osmq_internal.add_implied_highway(tags), mode))
AND tags ->> 'route' IS DISTINCT FROM 'ferry';

-- Returns a penalty from 0, for a way that is built for mode, to 1, for a last resort.
CREATE FUNCTION osmq_internal.get_mode_penalty(tags jsonb, mode text) RETURNS real
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN mode = 'bike' AND tags ->> 'highway' = 'steps' THEN 1
    -- With a lower penalty, a ride against a one-way would be matched to its sidewalk.
    WHEN osmq.access(tags, mode) = 'dismount' AND tags ->> 'footway' = 'sidewalk' THEN 1
    WHEN mode <> 'car' AND (tags ->> 'highway' IN ('corridor', 'platform') OR tags ->> 'indoor' = 'yes') THEN 0.8
    WHEN osmq.access(tags, mode) IN ('dismount', 'use_sidepath') THEN 0.6
    WHEN mode = 'car' AND tags ->> 'highway' IN ('service', 'track') THEN 0.4
    WHEN tags ->> 'service' IN ('parking_aisle', 'driveway') THEN 0.3
    WHEN mode <> 'car' AND tags ->> 'highway' LIKE 'trunk%' THEN 0.3
    WHEN mode = 'foot' AND tags ->> 'highway' IN ('primary', 'secondary') THEN 0.2
    ELSE 0
END;

-- Returns the speed above which a transition is penalized.
CREATE FUNCTION osmq_internal.get_max_speed_kmh(tags jsonb, mode text) RETURNS real
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN tags ->> 'route' = 'ferry' THEN 60
    WHEN mode = 'foot' THEN 20
    WHEN mode = 'bike' AND tags ->> 'highway' = 'steps' THEN 6
    WHEN mode = 'bike' THEN CASE WHEN osmq.access(tags, mode) = 'dismount' THEN 22 ELSE 50 END
    ELSE coalesce(1.3 * osmq.maxspeed_kmh(tags), CASE
        WHEN tags ->> 'highway' IN ('motorway', 'trunk') THEN 150
        WHEN tags ->> 'highway' = 'residential' THEN 55
        WHEN tags ->> 'highway' IN ('service', 'track', 'living_street') OR NOT osmq.is_road(tags ->> 'highway') THEN 35
        ELSE 100
    END)
END;

-- Returns tags without the commonest keys that affect neither matches nor usage.
CREATE FUNCTION osmq_internal.filter_matching_tags(tags jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN tags - '{name,name:en,alt_name,ref,source,note,surface,smoothness,lit,lanes,width,wikidata,check_date}'::text[];

-- Returns the ways that intersect cells, with their attributes for mode. Of a way that extends beyond the cells,
-- `overhang` is the bounding box. The ways that join it there are included without is_target, so that its edges do not
-- depend on cells.
CREATE FUNCTION osmq_internal.list_trace_ways(mode text, cells text[])
RETURNS TABLE (
    way_id bigint, node_ids bigint[], overhang geometry, is_target boolean, oneway smallint, is_closed boolean,
    mode_penalty real, max_kmh real, is_sidewalk boolean, is_street boolean
)
LANGUAGE sql STABLE
BEGIN ATOMIC
    WITH objects AS MATERIALIZED (
        SELECT DISTINCT ON (o.way_id) o.*
        FROM unnest(cells::geometry[]) AS c (cell), osmq_internal.list_network_objects(c.cell) AS o
    ),

    targets AS MATERIALIZED (
        SELECT
            o.way_id, o.node_ids, o.is_area,
            CASE WHEN NOT st_covers((SELECT st_union(cells::geometry[])), w.box) THEN w.box END AS overhang,
            osmq_internal.filter_matching_tags(o.tags) AS profile
        FROM objects AS o
        CROSS JOIN LATERAL (
            SELECT st_expand(coalesce(line::geometry, area::geometry), 1e-7) AS box FROM osmq_data.ways
            WHERE way_id = o.way_id
            OFFSET 0  -- noqa: AM09
        ) AS w
    ),

    profiles AS MATERIALIZED (
        SELECT
            p.profile,
            osmq.oneway(p.profile, mode) AS oneway,
            osmq_internal.is_closed_to(p.profile, mode) AS is_closed,
            osmq_internal.get_mode_penalty(osmq_internal.add_implied_highway(p.profile), mode) AS mode_penalty,
            osmq_internal.get_max_speed_kmh(osmq_internal.add_implied_highway(p.profile), mode) AS max_kmh,
            (p.profile ->> 'footway' IN ('sidewalk', 'crossing')) IS TRUE AS is_sidewalk,
            (osmq.is_road(p.profile ->> 'highway') AND p.profile ->> 'highway' NOT IN ('service', 'track')) IS TRUE AS is_street
        FROM (SELECT DISTINCT profile FROM targets) AS p  -- noqa: ST05
    )

    -- Only a hash or merge join can execute a full join, so a wrong row estimate cannot cause a nested loop.
    SELECT
        t.way_id, t.node_ids, t.overhang, TRUE AS is_target, CASE WHEN t.is_area THEN 0 ELSE p.oneway END AS oneway,
        p.is_closed, p.mode_penalty, p.max_kmh, p.is_sidewalk, p.is_street
    FROM targets AS t
    FULL JOIN profiles AS p USING (profile)
    UNION ALL
    SELECT DISTINCT ON (o.way_id) o.way_id, o.node_ids, NULL::geometry, FALSE, 0, FALSE, 0, 0, FALSE, FALSE  -- noqa: AL03
    FROM targets AS t, osmq_internal.list_network_objects(t.overhang) AS o
    WHERE t.overhang IS NOT NULL AND o.way_id NOT IN (SELECT targets.way_id FROM targets) AND o.node_ids && t.node_ids;
END;

-- Returns the nodes in boxes that some mode may not pass.
CREATE FUNCTION osmq_internal.list_trace_barriers(boxes text[])
RETURNS TABLE (node_id bigint, car_access smallint, bike_access smallint, foot_access smallint)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT DISTINCT p.node_id, p.car_access, p.bike_access, p.foot_access
    FROM unnest(boxes::geometry[]) AS b (box), osmq_internal.list_network_points(b.box) AS p
    WHERE least(p.car_access, p.bike_access, p.foot_access) < 2;
END;

-- Returns the id of each edge. It depends only on the edge's way and nodes, so it is the same in every database.
CREATE FUNCTION osmq_internal.compute_edge_ids(way_ids bigint[], seqs integer[], sources bigint[], targets bigint[])
RETURNS bigint[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN array(
    SELECT osmq.stable_id(concat_ws(' ', e.way_id, e.seq, e.source, e.target))
    FROM unnest(way_ids, seqs, sources, targets) WITH ORDINALITY AS e (way_id, seq, source, target, edge_index)
    ORDER BY e.edge_index
);
