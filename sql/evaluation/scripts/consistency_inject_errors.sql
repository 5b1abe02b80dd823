-- Plants up to `count` errors of each kind, each where the map has the information to detect it, and returns the
-- changes that undo them. The caller rolls the transaction back.
CREATE TEMPORARY TABLE injected_errors ON COMMIT DROP AS
WITH objects AS MATERIALIZED (
    SELECT *, osmq.stable_id(object_key::text || ' ' || %(seed)s) AS hash FROM osmq_data.consistency_objects
),

inner_ways AS (
    SELECT o.object_key, o.hash, o.name, k.key, o.tags ->> k.key AS value
    FROM objects AS o
    INNER JOIN osmq_internal.find_continuations(array(SELECT object_key FROM objects WHERE street_id IS NOT NULL)) AS c
        USING (object_key)
    CROSS JOIN unnest('{name,ref,maxspeed,surface}'::text[]) AS k (key)
    WHERE c.other_tags -> k.key = o.tags -> k.key AND c.other_tags -> 'name' = o.tags -> 'name'
    GROUP BY o.object_key, o.hash, o.name, k.key, o.tags ->> k.key
    HAVING count(*) = 2
),

options AS (
    SELECT
        'wrong_value' AS kind, object_key, hash, key, value,
        jsonb_build_object(key, CASE key
            WHEN 'name' THEN overlay(value, '', 2 + mod(hash, greatest(length(value) - 2, 1))::integer, 1)
            WHEN 'ref' THEN value || '1'
            WHEN 'maxspeed' THEN regexp_replace(value, '^[0-9]+', CASE WHEN value LIKE '7%%' THEN '30' ELSE '70' END)
            ELSE CASE value WHEN 'gravel' THEN 'asphalt' ELSE 'gravel' END
        END) AS changes
    FROM inner_ways
    UNION ALL
    SELECT 'missing_value', object_key, hash + 1, key, value, jsonb_build_object(key, NULL) FROM inner_ways
    WHERE key <> 'surface'
    UNION ALL
    -- A branch of a chain gets another category.
    SELECT
        'wrong_category', object_key, hash, split_part(category, '=', 1), substring(category, '=(.*)'),
        jsonb_build_object(split_part(category, '=', 1), CASE WHEN category LIKE 'shop=%%' THEN 'florist'
            ELSE 'dentist' END)
    FROM (SELECT *, count(*) OVER (PARTITION BY name, category) AS branch_count FROM objects WHERE name IS NOT NULL)
        AS named
    WHERE branch_count >= 4 AND category ~ '^(shop=|amenity=(cafe|restaurant|fast_food|bank|pharmacy)$)'
    UNION ALL
    SELECT
        'address_mismatch', object_key, hash, 'addr:street', s.name,
        jsonb_build_object('addr:street', overlay(s.name, '', 2 + mod(hash, length(s.name) - 2)::integer, 1))
    FROM objects, LATERAL (SELECT tags ->> 'addr:street' AS name) AS s
    WHERE length(s.name) > 5 AND s.name IN (SELECT o.name FROM objects AS o WHERE o.street_id IS NOT NULL)
    UNION ALL
    SELECT 'deprecated_tag', o.object_key, o.hash, n.key, n.value, d.old_tags
    FROM osmq_internal.deprecated_tags AS d
    CROSS JOIN jsonb_each_text(d.new_tags) AS n
    INNER JOIN objects AS o ON o.category = n.key || '=' || n.value
    WHERE d.new_tags - n.key = '{}' AND d.old_tags - n.key = '{}' AND d.old_tags ->> n.key <> '*'
    UNION ALL
    SELECT 'duplicate_object', object_key, hash, '', NULL, '{}' FROM objects
    WHERE dimension = 0 AND name IS NOT NULL AND category ~ '^(shop=|amenity=(cafe|restaurant|pub|school|bank)$)'
),

chosen AS (
    SELECT DISTINCT ON (object_key) * FROM options
    WHERE changes ->> key IS DISTINCT FROM value OR key = ''
    ORDER BY object_key, osmq.stable_id(hash::text || kind || key || changes::text)
)

SELECT kind, object_key, key, value, changes
FROM (SELECT *, row_number() OVER (PARTITION BY kind ORDER BY hash) AS position FROM chosen) AS ranked
WHERE position <= %(count)s;

UPDATE osmq_data.ways AS w SET tags = jsonb_strip_nulls(w.tags || e.changes)
FROM pg_temp.injected_errors AS e WHERE w.way_id * 4 + 2 = e.object_key;

UPDATE osmq_data.points AS p SET tags = jsonb_strip_nulls(p.tags || e.changes)
FROM pg_temp.injected_errors AS e WHERE p.node_id * 4 + 1 = e.object_key;

UPDATE osmq_data.relations AS r SET tags = jsonb_strip_nulls(r.tags || e.changes)
FROM pg_temp.injected_errors AS e WHERE r.relation_id * 4 + 3 = e.object_key;

-- A duplicate lies about 10 m away, and has a negative id. Every second one has the name in another letter case.
INSERT INTO osmq_data.points (node_id, tags, geom)
SELECT
    -p.node_id, p.tags || CASE WHEN mod(p.node_id, 2) = 0 THEN jsonb_build_object('name', upper(p.tags ->> 'name'))
        ELSE '{}' END,
    st_translate(p.geom, 0, 0.00009)
FROM osmq_data.points AS p
INNER JOIN pg_temp.injected_errors AS e ON p.node_id * 4 + 1 = e.object_key AND e.kind = 'duplicate_object';

SELECT kind, object_key, key, value FROM pg_temp.injected_errors;
