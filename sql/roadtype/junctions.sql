CREATE FUNCTION osmq_internal.compute_bearing(lon_e7 integer, lat_e7 integer, to_lon_e7 integer, to_lat_e7 integer)
RETURNS real
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN atan2d((to_lon_e7::float8 - lon_e7) * cosd(lat_e7 / 1e7::float8), to_lat_e7::float8 - lat_e7);

-- Returns each node at which one of `way_ids` (NULL: all roads) ends or meets another, for one batch of the nodes.
-- `degree` counts the half-edges of all roads at the node, and `along` is the fraction of the way before it. The
-- bearings are those of this road's half-edges, and NULL where it ends.
CREATE FUNCTION osmq_internal.find_junctions(
    way_ids bigint[], batch_index integer DEFAULT 0, batch_count integer DEFAULT 1
)
RETURNS SETOF osmq_data.road_junctions
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH visits AS (
        SELECT
            w.way_id,
            v.seq::integer AS seq,
            v.node_id,
            w.node_ids[v.seq - 1] AS previous_id,
            w.node_ids[v.seq + 1] AS next_id,
            count(*) OVER at_node AS visit_count,
            sum((v.seq > 1)::integer + (v.seq < cardinality(w.node_ids))::integer) OVER at_node AS degree
        FROM osmq_data.ways AS w, unnest(w.node_ids) WITH ORDINALITY AS v (node_id, seq)
        WHERE
            osmq.is_road(w.highway) AND w.line IS NOT NULL AND (way_ids IS NULL OR w.way_id = any(way_ids))
            AND mod(abs(v.node_id) >> 12, batch_count) = batch_index
        WINDOW at_node AS (PARTITION BY v.node_id)
    )

    SELECT
        v.way_id,
        v.seq,
        v.node_id,
        v.degree::integer AS degree,
        CASE
            WHEN v.previous_id IS NULL OR v.next_id IS NULL OR w.flaw IS NOT NULL
                THEN (v.seq - 1.0) / (cardinality(w.node_ids) - 1)
            ELSE st_linelocatepoint(st_geometryn(w.line, 1), osmq_internal.make_node_point(n.lon_e7, n.lat_e7))
        END::real AS along,
        osmq_internal.compute_bearing(n.lon_e7, n.lat_e7, p.lon_e7, p.lat_e7) AS bearing_back,
        osmq_internal.compute_bearing(n.lon_e7, n.lat_e7, f.lon_e7, f.lat_e7) AS bearing_on
    FROM visits AS v
    INNER JOIN osmq_data.ways AS w USING (way_id)
    INNER JOIN osmq_data.nodes AS n USING (node_id)
    LEFT JOIN osmq_data.nodes AS p ON v.previous_id = p.node_id
    LEFT JOIN osmq_data.nodes AS f ON v.next_id = f.node_id
    WHERE v.visit_count > 1 OR v.previous_id IS NULL OR v.next_id IS NULL;
END;

CREATE FUNCTION osmq_internal.get_street_key(way_id bigint, tags jsonb) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce('name ' || (tags ->> 'name'), 'ref ' || (tags ->> 'ref'), way_id::text);

-- A street is the ways of one name, or else one ref, that lie within about 50 m of each other.
CREATE FUNCTION osmq_internal.group_streets(way_ids bigint[]) RETURNS SETOF osmq_data.road_streets
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH clustered AS (
        SELECT
            r.way_id,
            r.length_m,
            osmq_internal.get_street_key(r.way_id, r.tags) AS street_key,
            st_clusterdbscan(r.geom, 0.0005, 1) OVER (
                PARTITION BY osmq_internal.get_street_key(r.way_id, r.tags) ORDER BY r.way_id
                ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING
            ) AS cluster
        FROM osmq.roads AS r
        WHERE way_ids IS NULL OR r.way_id = any(way_ids)
    ),

    junctions AS (
        SELECT way_id, count(*) FILTER (WHERE degree > 2) AS intersections, count(*) FILTER (WHERE degree = 1) AS dead_ends
        FROM osmq_data.road_junctions
        WHERE way_ids IS NULL OR way_id = any(way_ids)
        GROUP BY way_id
    )

    SELECT
        way_id,
        min(way_id) OVER street AS street_id,
        (sum(c.length_m::numeric) OVER street)::real AS street_m,
        (count(*) OVER street)::integer AS street_ways,
        coalesce(j.intersections, 0)::integer AS intersections,
        coalesce(j.dead_ends, 0)::integer AS dead_ends
    FROM clustered AS c
    LEFT JOIN junctions AS j USING (way_id)
    WINDOW street AS (PARTITION BY c.street_key, c.cluster);
END;

CREATE VIEW osmq_internal.road_streets AS
SELECT * FROM osmq_internal.group_streets(NULL);
