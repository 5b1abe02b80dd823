-- needs: candidates
-- Addresses against the streets and the addresses nearby.

-- Pairs each addr:street that no nearby street has with the names of those streets. The pair is a candidate for the
-- address, and for the street's name. The model's code keeps similar pairs.
CREATE FUNCTION osmq_internal.find_address_street_candidates(keys bigint[])
RETURNS SETOF osmq_internal.consistency_candidate
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH objects AS MATERIALIZED (SELECT * FROM osmq_internal.read_consistency_objects(keys)),

    -- The addresses that can concern this batch: its own, and those around its streets.
    cells AS (
        SELECT cell_id FROM objects WHERE tags ? 'addr:street'
        UNION
        SELECT osmq_internal.list_adjacent_cells(cell_id) FROM objects WHERE street_id IS NOT NULL
    ),

    addresses AS MATERIALIZED (
        SELECT
            a.cell_id, a.tags ->> 'addr:street' AS street_name, count(*)::integer AS address_count,
            st_point(avg(a.lon), avg(a.lat), 4326) AS center, avg(a.lat) AS lat, avg(a.lon) AS lon
        FROM cells, osmq_internal.list_cell_objects(cells.cell_id) AS a
        WHERE a.tags ? 'addr:street'
        GROUP BY a.cell_id, a.tags ->> 'addr:street'
    ),

    unmatched AS MATERIALIZED (
        SELECT a.* FROM addresses AS a
        WHERE NOT EXISTS (
            SELECT FROM osmq_data.consistency_objects AS s
            WHERE
                s.street_id IS NOT NULL AND s.name = a.street_name AND s.lat BETWEEN a.lat - 0.005 AND a.lat + 0.005
                AND abs(s.lon - a.lon) < 0.008
            OFFSET 0  -- noqa: AM09
        )
    ),

    nearby AS MATERIALIZED (
        SELECT
            u.cell_id, u.street_name, u.address_count, s.name, s.street_id, s.distance_m,
            bool_or(s.has_name) OVER (PARTITION BY u.cell_id, u.street_name) AS has_match,
            rank() OVER (PARTITION BY u.cell_id, u.street_name ORDER BY s.distance_m) AS distance_rank
        FROM unmatched AS u
        CROSS JOIN LATERAL (
            SELECT
                o.name, min(o.street_id) AS street_id,
                min(st_distance(osmq.in_metres(coalesce(w.line, w.area), u.lat), osmq.in_metres(u.center, u.lat)))
                    AS distance_m,
                -- The address may use another language, or a former or alternative name.
                bool_or(jsonb_path_exists(w.tags, '$.* ? (@ == $name)', jsonb_build_object('name', u.street_name)))
                    AS has_name
            FROM osmq_data.ways AS w
            INNER JOIN osmq_data.consistency_objects AS o ON o.object_key = w.way_id * 4 + 2
            WHERE w.line && osmq.box_around(u.center, 200) AND w.highway IS NOT NULL AND w.tags ? 'name'
            GROUP BY o.name
        ) AS s
    ),

    pairs AS MATERIALIZED (
        SELECT
            n.*,
            (
                SELECT coalesce(sum(a.address_count), 0)::integer FROM addresses AS a
                WHERE a.street_name = n.name AND abs(a.cell_id / 200000 - n.cell_id / 200000) <= 2
            ) AS agreeing_count,
            jsonb_build_object('distance_m', round(n.distance_m), 'distance_rank', n.distance_rank) AS facts
        FROM nearby AS n
        WHERE
            NOT n.has_match
            -- Similar names differ little in length, or one contains the other.
            AND (
                abs(length(n.name) - length(n.street_name)) <= 4
                    AND osmq_internal.has_common_trigrams(n.name, n.street_name)
                OR strpos(lower(n.name), lower(n.street_name)) > 0 OR strpos(lower(n.street_name), lower(n.name)) > 0
            )
    )

    SELECT
        o.object_key, 'address_street' AS source, 'addr:street' AS key, p.street_name, p.name, p.agreeing_count,
        p.address_count - 1 AS own_count, p.agreeing_count + p.address_count - 1 AS total_count,
        p.facts || jsonb_build_object('related_keys', ARRAY[p.street_id * 4 + 2]) AS facts
    FROM pairs AS p
    INNER JOIN objects AS o ON p.cell_id = o.cell_id AND o.tags ->> 'addr:street' = p.street_name
    UNION ALL
    SELECT
        o.object_key, 'street_address' AS source, 'name' AS key, o.name, p.street_name, sum(p.address_count)::integer,
        max(p.agreeing_count) AS own_count, (sum(p.address_count) + max(p.agreeing_count))::integer AS total_count,
        jsonb_build_object('distance_m', round(min(p.distance_m)), 'distance_rank', min(p.distance_rank)) AS facts
    FROM pairs AS p
    INNER JOIN objects AS o USING (street_id)
    GROUP BY o.object_key, o.name, p.street_name
    HAVING sum(p.address_count) > max(p.agreeing_count);
END;

-- An address part that nearly all addresses in the adjacent cells give differently.
CREATE FUNCTION osmq_internal.find_address_area_candidates(keys bigint[])
RETURNS SETOF osmq_internal.consistency_candidate
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH parts AS MATERIALIZED (
        SELECT o.object_key, o.cell_id, k.key, o.tags ->> k.key AS value
        FROM
            osmq_internal.read_consistency_objects(keys) AS o,
            unnest('{addr:postcode,addr:city,addr:country,addr:state}'::text[]) AS k (key)
        WHERE o.tags ? k.key AND o.tags ?| '{addr:postcode,addr:city,addr:country,addr:state}'
    ),

    adjacent AS MATERIALIZED (
        SELECT c.cell_id, osmq_internal.list_adjacent_cells(c.cell_id) AS other_cell_id
        FROM (SELECT DISTINCT cell_id FROM parts) AS c
    ),

    cell_counts AS (
        SELECT o.cell_id AS other_cell_id, k.key, o.tags ->> k.key AS value, count(*) AS address_count
        FROM
            (SELECT DISTINCT a.other_cell_id FROM adjacent AS a) AS cells,
            osmq_internal.list_cell_objects(cells.other_cell_id) AS o,
            unnest(array(SELECT DISTINCT key FROM parts)) AS k (key)
        WHERE o.tags ? k.key AND o.tags ?| '{addr:postcode,addr:city,addr:country,addr:state}'
        GROUP BY o.cell_id, k.key, o.tags ->> k.key
    ),

    counts AS (
        SELECT
            a.cell_id, c.key, c.value, sum(c.address_count)::integer AS address_count,
            (sum(sum(c.address_count)) OVER (PARTITION BY a.cell_id, c.key))::integer AS total_count
        FROM adjacent AS a
        INNER JOIN cell_counts AS c USING (other_cell_id)
        GROUP BY a.cell_id, c.key, c.value
    ),

    majorities AS (
        SELECT
            *,
            first_value(value) OVER by_count AS majority_value,
            first_value(address_count) OVER by_count AS majority_count
        FROM counts
        WINDOW by_count AS (PARTITION BY cell_id, key ORDER BY address_count DESC, value ASC)
    )

    SELECT
        p.object_key, 'address_area' AS source, key, value, m.majority_value, m.majority_count,
        m.address_count - 1 AS own_count, m.total_count - 1 AS total_count, '{}'::jsonb AS facts
    FROM parts AS p
    INNER JOIN majorities AS m USING (cell_id, key, value)
    WHERE m.majority_value <> value AND m.majority_count >= greatest(4, 0.8 * (m.total_count - 1));
END;
