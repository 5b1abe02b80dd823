-- needs: candidates
-- Tags against iD's tagging schema: deprecated tags, and values that their key does not allow.

-- Returns the changes that a deprecation makes to tags: new values by key, with null for a key to remove.
CREATE FUNCTION osmq_internal.apply_deprecation(tags jsonb, old_tags jsonb, new_tags jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (
    SELECT jsonb_object_agg(key, c.value) FILTER (WHERE c.value IS DISTINCT FROM tags ->> key)
    FROM jsonb_each_text(old_tags) AS o
    FULL JOIN jsonb_each_text(new_tags) AS n USING (key)
    CROSS JOIN LATERAL (
        SELECT
            CASE
                WHEN n.value = '*' THEN coalesce(tags ->> key, 'yes')
                WHEN n.value LIKE '$_' AND o.value = '*' THEN tags ->> key
                WHEN n.value LIKE '$_'
                    THEN (SELECT max(tags ->> w.key) FROM jsonb_each_text(old_tags) AS w WHERE w.value = '*'
                        AND NOT new_tags ? w.key)
                ELSE n.value
            END AS value
    ) AS c
);

-- iD's deprecations, and older ones that iD no longer lists. A rule applies to objects whose size_m is in its range.
CREATE VIEW osmq_internal.tag_replacements AS
SELECT old_tags, new_tags, numrange(NULL, NULL) AS size_range FROM osmq_internal.deprecated_tags
WHERE new_tags IS NOT NULL
UNION ALL
VALUES
('{"landuse": "farm"}'::jsonb, '{"landuse": "farmyard"}'::jsonb, numrange(NULL, 100)),
('{"landuse": "farm"}', '{"landuse": "farmland"}', numrange(100, NULL)),
('{"power": "station"}', '{"power": "substation"}', numrange(NULL, NULL));

-- The replacements by the key and then the value of one of their old tags, preferably one that they change.
CREATE VIEW osmq_internal.tag_replacement_index AS
WITH indexed AS (
    SELECT DISTINCT ON (r.old_tags, r.new_tags) t.key, t.value, to_jsonb(r) AS rule
    FROM osmq_internal.tag_replacements AS r, jsonb_each_text(r.old_tags) AS t
    ORDER BY r.old_tags, r.new_tags, r.new_tags ->> t.key IN (t.value, '$1') IS TRUE, t.key
),

by_value AS (SELECT key, value, jsonb_agg(rule) AS rules FROM indexed GROUP BY key, value),

by_key AS (SELECT key, jsonb_object_agg(value, rules) AS rules FROM by_value GROUP BY key)

SELECT jsonb_object_agg(key, rules) AS rules FROM by_key;

CREATE FUNCTION osmq_internal.find_deprecation_candidates(keys bigint[])
RETURNS SETOF osmq_internal.consistency_candidate
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH matches AS MATERIALIZED (
        SELECT o.object_key, o.tags, t.key, t.value, r.old_tags, r.new_tags
        FROM osmq_internal.read_consistency_objects(keys) AS o
        CROSS JOIN jsonb_each_text(o.tags) AS t
        CROSS JOIN jsonb_to_recordset(coalesce(
            (SELECT i.rules FROM osmq_internal.tag_replacement_index AS i) -> t.key -> t.value,
            (SELECT i.rules FROM osmq_internal.tag_replacement_index AS i) -> t.key -> '*'
        )) AS r (old_tags jsonb, new_tags jsonb, size_range numrange)
        WHERE
            (SELECT i.rules FROM osmq_internal.tag_replacement_index AS i) -> t.key ?| ARRAY[t.value, '*']
            AND r.size_range @> o.size_m::numeric
    )

    SELECT
        m.object_key, 'deprecated' AS source, m.key, m.value, coalesce(c.changes ->> m.key, n.value) AS new_value,
        coalesce(osmq_internal.get_value_count(n.key, n.value), 0) AS support_count,
        osmq_internal.get_value_count(m.key, m.value) - 1 AS own_count, 0 AS total_count,
        CASE WHEN c.changes - m.key = '{}' THEN '{}' ELSE jsonb_build_object('changes', c.changes) END AS facts
    FROM matches AS m
    CROSS JOIN osmq_internal.apply_deprecation(m.tags, m.old_tags, m.new_tags) AS c (changes)
    LEFT JOIN LATERAL (SELECT * FROM jsonb_each_text(jsonb_strip_nulls(c.changes)) ORDER BY key LIMIT 1) AS n ON TRUE
    WHERE
        osmq_internal.matches_tag_pattern(m.tags, m.old_tags) AND c.changes ? m.key
        -- A replacement must not overwrite another tag.
        AND NOT EXISTS (SELECT FROM jsonb_object_keys(c.changes) AS k (key) WHERE m.tags ? k.key
            AND NOT m.old_tags ? k.key);
END;

-- The syntax of the keys that have numeric or enumerated values. A value is a list of such items.
CREATE VIEW osmq_internal.value_syntaxes AS
SELECT
    key,
    known_values,
    CASE
        WHEN key = 'layer' THEN '-?[0-9]'
        WHEN key IN ('lanes', 'building:levels', 'capacity', 'step_count') THEN '[0-9]+(\.[0-9]+)?'
        WHEN 'roadspeed' = any(field_types) THEN '[1-9][0-9]{0,2}(\.[0-9]+)?( mph| knots)?|[A-Z]{2}[:-].+|[a-z]+'
        ELSE '[-a-z0-9_:+/]+'
    END AS item_pattern
FROM osmq_internal.known_keys
WHERE
    key IN ('layer', 'lanes', 'building:levels', 'capacity', 'step_count') OR 'roadspeed' = any(field_types)
    OR (cardinality(known_values) >= 2 AND array_to_string(known_values, '') ~ '^[-a-z0-9_:;]+$'
        AND NOT 'text' = any(field_types));

-- A value outside its key's syntax. The proposal is the valid value that it contains or resembles, or else removal.
CREATE FUNCTION osmq_internal.find_invalid_value_candidates(keys bigint[])
RETURNS SETOF osmq_internal.consistency_candidate
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH tags AS MATERIALIZED (
        SELECT t.key, t.value, array_agg(o.object_key) AS object_keys
        FROM osmq_internal.read_consistency_objects(keys) AS o, jsonb_each_text(o.tags) AS t
        WHERE t.value !~ '^[a-z_]+$' OR t.key IN ('layer', 'lanes', 'oneway')
        GROUP BY t.key, t.value
    )

    SELECT
        unnest(t.object_keys) AS object_key, 'invalid' AS source, key, t.value, p.value AS new_value,
        coalesce(osmq_internal.get_value_count(key, p.value), 0) AS support_count,
        osmq_internal.get_value_count(key, t.value) - 1 AS own_count, 0 AS total_count, '{}'::jsonb AS facts
    FROM tags AS t
    INNER JOIN osmq_internal.value_syntaxes AS s USING (key)
    LEFT JOIN LATERAL (
        SELECT c.value
        FROM unnest(ARRAY[
            CASE WHEN key = 'oneway' THEN CASE lower(t.value) WHEN 'true' THEN 'yes' WHEN 'false' THEN 'no' WHEN '0'
                THEN 'no' END END,
            (
                SELECT min(k.value) FROM unnest(s.known_values) AS k (value)
                WHERE osmq_internal.normalize_value(k.value) = osmq_internal.normalize_value(t.value)
            ),
            CASE WHEN s.known_values = '{}' OR s.item_pattern LIKE '%mph%' THEN
                substring(t.value, '^\+?(-?[0-9]+) ?[A-Za-z/ ]*$') || CASE WHEN t.value ~* 'mph' THEN ' mph' ELSE '' END
            END
        ]) WITH ORDINALITY AS c (value, ordinal)
        WHERE c.value ~ ('^(' || s.item_pattern || ')$')
        ORDER BY c.ordinal
        LIMIT 1
    ) AS p ON TRUE
    WHERE
        NOT osmq_internal.is_free_text_key(key) AND (
            t.value !~ ('^(' || s.item_pattern || ')(; ?(' || s.item_pattern || '))*$')
            OR (key = 'oneway' AND t.value IN ('true', 'false', '0'))
        )
        -- Removing a category, a bridge or the like would lose the object.
        AND (p.value IS NOT NULL OR key IN ('surface', 'maxspeed', 'lanes', 'layer', 'oneway', 'tracktype',
            'junction'));
END;
