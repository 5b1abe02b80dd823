-- Replaces the measures of the pieces of cell_ids (NULL: all), and adds the differences to their districts.
CREATE TEMPORARY TABLE district_sums AS
WITH pieces AS MATERIALIZED (
    SELECT piece_id, cell_id, is_cell, geom FROM osmq_data.district_pieces
    WHERE %(cell_ids)s::bigint[] IS NULL OR cell_id = any(%(cell_ids)s::bigint[])
),

lengths AS MATERIALIZED (
    SELECT p.piece_id, s.highway, s.properties, s.length_m
    FROM pieces AS p
    CROSS JOIN LATERAL (
        SELECT
            g.highway, g.properties,
            sum(CASE
                WHEN p.is_cell THEN g.length_m
                WHEN NOT st_intersects(p.geom, g.geom) THEN 0
                WHEN st_covers(p.geom, g.geom) THEN g.length_m
                ELSE osmq.length_m(st_collectionextract(st_intersection(p.geom, g.geom), 2))
            END) AS length_m
        FROM pg_temp.district_segments AS g
        WHERE g.cell_id = p.cell_id
        GROUP BY g.highway, g.properties
    ) AS s
    WHERE s.length_m > 0
),

profiles AS MATERIALIZED (
    SELECT highway, properties, osmq_internal.list_way_measures(highway, string_to_array(properties, ' ')) AS measures
    FROM (SELECT DISTINCT highway, properties FROM lengths) AS d
),

-- Only a hash or merge join can execute a full join, so a wrong row estimate cannot cause a nested loop.
amounts AS (
    SELECT l.piece_id, unnest(f.measures) AS measure, l.length_m AS amount
    FROM lengths AS l
    FULL JOIN profiles AS f USING (highway, properties)
    UNION ALL
    SELECT p.piece_id, s.measure, s.amount
    FROM pieces AS p
    CROSS JOIN LATERAL (
        SELECT t.measure, sum(t.amount::float8) AS amount FROM pg_temp.district_points AS t
        WHERE t.cell_id = p.cell_id AND (p.is_cell OR st_intersects(p.geom, t.geom))
        GROUP BY t.measure
    ) AS s
),

-- Decimals add and subtract exactly, so the districts' sums do not drift over many diffs.
sums AS (
    SELECT piece_id, measure, round(sum(amount)::numeric, 3) AS amount FROM amounts
    GROUP BY piece_id, measure
)

SELECT piece_id, jsonb_object_agg(measure, amount) AS measures FROM sums
WHERE amount > 0
GROUP BY piece_id;

ANALYZE pg_temp.district_sums (piece_id);

CREATE TEMPORARY TABLE district_changes AS
SELECT
    p.piece_id, p.district_ids,
    p.measures - '{area_km2,covered_share}'::text[]
    - CASE WHEN p.cell_id <> all(%(building_cell_ids)s::bigint[]) THEN '{buildings,addressed_buildings}'::text[] ELSE '{}' END
        AS old_measures,
    coalesce(s.measures, '{}') AS new_measures
FROM osmq_data.district_pieces AS p
LEFT JOIN pg_temp.district_sums AS s USING (piece_id)
WHERE %(cell_ids)s::bigint[] IS NULL OR p.cell_id = any(%(cell_ids)s::bigint[]);

ANALYZE pg_temp.district_changes (piece_id, district_ids);

UPDATE osmq_data.district_pieces AS p
SET measures = p.measures - array(SELECT jsonb_object_keys(c.old_measures)) || c.new_measures
FROM pg_temp.district_changes AS c
WHERE c.piece_id = p.piece_id AND c.old_measures <> c.new_measures;

WITH differences AS (
    SELECT c.district_ids, e.key, sum(e.amount) AS amount
    FROM pg_temp.district_changes AS c
    CROSS JOIN LATERAL (
        SELECT key, value::numeric AS amount FROM jsonb_each(c.new_measures)
        UNION ALL
        SELECT key, -value::numeric FROM jsonb_each(c.old_measures)
    ) AS e
    GROUP BY c.district_ids, e.key
),

terms AS (
    SELECT unnest(district_ids) AS district_id, key, amount FROM differences
    UNION ALL
    SELECT d.district_id, e.key, e.value::numeric
    FROM osmq_data.districts AS d, jsonb_each(d.measures) AS e
    WHERE d.district_id IN (SELECT unnest(c.district_ids) FROM pg_temp.district_changes AS c)
),

totals AS MATERIALIZED (
    SELECT district_id, jsonb_object_agg(key, amount) AS measures
    FROM (SELECT district_id, key, sum(amount) AS amount FROM terms GROUP BY district_id, key) AS s
    WHERE amount > 0
    GROUP BY district_id
)

UPDATE osmq_data.districts AS d SET measures = t.measures
FROM totals AS t
WHERE t.district_id = d.district_id AND t.measures <> d.measures;

INSERT INTO osmq_data.district_history (district_id, data_date, name, measures)
SELECT d.district_id, coalesce(m.data_date, now())::date, d.name, d.measures
FROM osmq_data.districts AS d, osmq_data.map AS m
WHERE %(cell_ids)s::bigint[] IS NULL OR d.district_id IN (SELECT unnest(c.district_ids) FROM pg_temp.district_changes AS c)
ON CONFLICT (district_id, data_date) DO UPDATE SET name = excluded.name, measures = excluded.measures;

DROP TABLE
pg_temp.district_ways, pg_temp.district_fragments, pg_temp.district_ends, pg_temp.district_properties,
pg_temp.district_segments, pg_temp.district_points, pg_temp.district_cells, pg_temp.district_sums, pg_temp.district_changes
CASCADE;
