-- needs: candidates
-- One feature that is mapped twice.

-- Pairs each object with the next three of its category in its block, in the order of their names, so the cost is
-- linear at any density. The blocks come from three shifted grids, and objects within 70 m share one.
-- The candidate belongs to the object with the higher key. The model's code keeps pairs with similar names.
CREATE FUNCTION osmq_internal.find_duplicate_candidates(keys bigint[]) RETURNS SETOF osmq_internal.consistency_candidate
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH own AS MATERIALIZED (
        SELECT object_key, cell_id FROM osmq_internal.read_consistency_objects(keys)
        WHERE osmq_internal.get_category_family(category, dimension) = 'poi' OR category LIKE 'place=%'
    ),

    objects AS (
        SELECT o.*
        FROM
            (
                SELECT DISTINCT osmq_internal.list_adjacent_cells(c.cell_id) AS cell_id
                FROM (SELECT DISTINCT own.cell_id FROM own) AS c
            ) AS cells,
            osmq_internal.list_cell_objects(cells.cell_id) AS o
        WHERE osmq_internal.get_category_family(o.category, o.dimension) = 'poi' OR o.category LIKE 'place=%'
    ),

    blocks AS (
        SELECT
            o.object_key,
            array_agg(o.object_key) OVER (
                PARTITION BY
                    s.shift, floor(o.lat / 0.002 + s.shift), floor(o.lon / 0.003 + s.shift),
                    CASE WHEN b.is_by_name THEN osmq_internal.normalize_value(o.name) ELSE o.category END COLLATE "C"
                ORDER BY lower(o.name) COLLATE "C" ASC, o.dimension DESC, o.lon ASC, o.object_key ASC
                ROWS BETWEEN 1 FOLLOWING AND 3 FOLLOWING
            ) AS next_keys
        FROM objects AS o, unnest(ARRAY[0, 1 / 3.0, 2 / 3.0]::float8[]) AS s (shift),
        (VALUES (TRUE), (FALSE)) AS b (is_by_name)
        WHERE o.name IS NOT NULL OR NOT b.is_by_name
    ),

    pairs AS (
        SELECT DISTINCT greatest(b.object_key, n.other_key) AS object_key, least(b.object_key, n.other_key) AS other_key
        FROM blocks AS b, unnest(b.next_keys) AS n (other_key)
    )

    SELECT
        a.object_key, 'duplicate' AS source, '' AS key, a.name AS old_value, b.name AS new_value, 1 AS support_count,
        0 AS own_count, 1 AS total_count,
        jsonb_build_object(
            'related_keys', ARRAY[p.other_key], 'distance_m', round(m.distance_m), 'is_inside', m.is_inside,
            'is_same_group', a.category = b.category, 'detail', a.category, 'new_category', b.category
        ) AS facts
    FROM pairs AS p
    INNER JOIN own USING (object_key)
    CROSS JOIN osmq_internal.get_consistency_object(p.object_key) AS a
    CROSS JOIN osmq_internal.get_consistency_object(p.other_key) AS b
    CROSS JOIN LATERAL (
        SELECT
            111195 * sqrt((a.lat - b.lat) ^ 2 + ((a.lon - b.lon) * cosd(a.lat)) ^ 2) AS distance_m,
            a.dimension + b.dimension = 2 AND a.dimension <> 1 AND EXISTS (
                SELECT FROM osmq_data.ways AS w
                WHERE
                    w.way_id * 4 + 2 = CASE a.dimension WHEN 2 THEN a.object_key ELSE p.other_key END
                    AND st_intersects(w.area, CASE a.dimension WHEN 0 THEN st_point(a.lon, a.lat, 4326)
                        ELSE st_point(b.lon, b.lat, 4326) END)
            ) AS is_inside
    ) AS m
    WHERE
        CASE
            WHEN a.name IS NULL OR b.name IS NULL
                THEN a.category = b.category
                    AND (m.is_inside OR (m.distance_m < 0.5 AND a.tags = b.tags AND a.size_m = b.size_m))
            -- Adjacent areas with one name are usually parts of one site.
            WHEN a.dimension > 0 AND b.dimension > 0 THEN m.distance_m < 0.15 * least(a.size_m, b.size_m)
            ELSE m.distance_m < 70 OR m.is_inside
        END
        AND (
            a.category = b.category
            OR EXISTS (SELECT FROM osmq_internal.category_groups WHERE categories @> ARRAY[a.category, b.category])
        )
        -- These occur several times at one site.
        AND a.category NOT IN (
            'amenity=parking_entrance', 'amenity=bicycle_parking', 'tourism=information', 'amenity=bench',
            'amenity=atm',
            'amenity=vending_machine', 'amenity=telephone', 'amenity=post_box', 'amenity=waste_basket',
            'tourism=artwork',
            'leisure=picnic_table', 'amenity=grit_bin', 'amenity=recycling', 'tourism=chalet', 'amenity=shelter'
        )
        AND NOT EXISTS (
            SELECT FROM unnest('{ref,level,layer,addr:housenumber,wikidata,sport,denomination}'::text[]) AS k (key)
            WHERE a.tags ->> k.key <> b.tags ->> k.key
        );
END;
