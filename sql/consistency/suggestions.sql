-- needs: street_candidates, features
-- Likely values for keys that an object lacks. They are no findings.

-- Returns the keys that are suggested for an object, each with its value if it has one, and the class of its peers.
CREATE FUNCTION osmq_internal.list_suggested_keys(object osmq_data.consistency_objects)
RETURNS TABLE (peer_class text, key text, value text)
LANGUAGE sql IMMUTABLE PARALLEL SAFE ROWS 2
BEGIN ATOMIC
    SELECT object.category AS peer_class, k.key, object.tags ->> k.key AS value
    FROM unnest('{surface,lanes,lit,tracktype}'::text[]) AS k (key)
    WHERE
        object.dimension = 1 AND object.category LIKE 'highway=%' AND CASE k.key
            WHEN 'lanes' THEN osmq.is_road(object.tags ->> 'highway') AND object.category <> 'highway=track'
            WHEN 'tracktype' THEN object.category = 'highway=track'
            ELSE TRUE
        END
    UNION ALL
    SELECT
        'building ' || width_bucket(object.size_m, '{6,9,13,18,30}'::real[])::text
        || CASE WHEN object.category LIKE 'building=%' THEN '' ELSE ' ' || object.category END AS peer_class,
        'building' AS key,
        nullif(object.tags ->> 'building', 'yes') AS value
    WHERE object.dimension = 2 AND object.tags ->> 'building' <> 'no';
END;

CREATE FUNCTION osmq_internal.list_peer_scopes(cell_id bigint) RETURNS TABLE (scope_level smallint, scope_id bigint)
LANGUAGE sql IMMUTABLE PARALLEL SAFE ROWS 3
BEGIN ATOMIC
    SELECT * FROM (
        VALUES (0::smallint, cell_id), (1::smallint, osmq_internal.get_coarse_cell_id(cell_id)),
        (2::smallint, 0::bigint)
    ) AS scopes;
END;

CREATE VIEW osmq_internal.consistency_peer_values AS
SELECT scope_id, scope_level, peer_class, key, value, object_count, total_count
FROM (
    SELECT
        s.scope_id, s.scope_level, c.peer_class, c.key, c.value, sum(c.object_count)::integer AS object_count,
        (sum(sum(c.object_count)) OVER peers)::integer AS total_count,
        row_number() OVER (peers ORDER BY sum(c.object_count) DESC, c.value ASC) AS value_rank
    FROM (
        SELECT o.cell_id, k.peer_class, k.key, k.value, count(*) AS object_count
        FROM osmq_data.consistency_objects AS o, osmq_internal.list_suggested_keys(o) AS k
        WHERE k.value IS NOT NULL AND length(k.value) <= 40
        GROUP BY o.cell_id, k.peer_class, k.key, k.value
    ) AS c, osmq_internal.list_peer_scopes(c.cell_id) AS s
    GROUP BY s.scope_id, s.scope_level, c.peer_class, c.key, c.value
    WINDOW peers AS (PARTITION BY s.scope_id, s.scope_level, c.peer_class, c.key)
) AS ranked
WHERE value_rank <= 2;

-- Returns the possible values of each key that the objects in keys lack, with the fraction of each group of
-- neighbors that has the value, and the size of that group.
CREATE FUNCTION osmq_internal.compute_suggestion_features(keys bigint[])
RETURNS TABLE (
    object_key bigint, key text, value text, size_m real, highway_rank real, is_street boolean, oneway smallint,
    cell_fraction real, cell_count real, district_fraction real, district_count real, region_fraction real,
    region_count real, street_fraction real, street_count real, end_fraction real, end_count real
)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH gaps AS MATERIALIZED (
        SELECT o.object_key, o.cell_id, o.street_id, k.peer_class, k.key
        FROM osmq_internal.read_consistency_objects(keys) AS o, osmq_internal.list_suggested_keys(o) AS k
        WHERE k.value IS NULL
    ),

    votes AS (
        SELECT g.object_key, g.key, p.value, p.scope_level::integer AS scope_level, p.object_count, p.total_count
        FROM gaps AS g
        CROSS JOIN osmq_internal.list_peer_scopes(g.cell_id) AS s
        CROSS JOIN LATERAL (
            SELECT * FROM osmq_data.consistency_peer_values
            WHERE scope_id = s.scope_id AND scope_level = s.scope_level AND peer_class = g.peer_class AND key = g.key
            OFFSET 0  -- noqa: AM09
        ) AS p
        UNION ALL
        SELECT g.object_key, key, s.value, 3 AS scope_level, s.way_count, s.tagged_count
        FROM gaps AS g
        INNER JOIN osmq_internal.count_street_values(keys) AS s USING (street_id, key)
        UNION ALL
        SELECT
            object_key, g.key, c.other_tags ->> g.key AS value, 4 AS scope_level, count(*)::integer,
            (sum(count(*)) OVER (PARTITION BY object_key, g.key))::integer
        FROM gaps AS g
        INNER JOIN osmq_internal.find_continuations(keys) AS c USING (object_key)
        WHERE c.other_tags ? g.key
        GROUP BY object_key, g.key, c.other_tags ->> g.key
    ),

    pivoted AS (
        SELECT
            object_key, key, value,
            max(object_count::real / total_count) FILTER (WHERE scope_level = 0) AS cell_fraction,
            max(max(total_count) FILTER (WHERE scope_level = 0)) OVER gap AS cell_count,
            max(object_count::real / total_count) FILTER (WHERE scope_level = 1) AS district_fraction,
            max(max(total_count) FILTER (WHERE scope_level = 1)) OVER gap AS district_count,
            max(object_count::real / total_count) FILTER (WHERE scope_level = 2) AS region_fraction,
            max(max(total_count) FILTER (WHERE scope_level = 2)) OVER gap AS region_count,
            max(object_count::real / total_count) FILTER (WHERE scope_level = 3) AS street_fraction,
            max(max(total_count) FILTER (WHERE scope_level = 3)) OVER gap AS street_count,
            max(object_count::real / total_count) FILTER (WHERE scope_level = 4) AS end_fraction,
            max(max(total_count) FILTER (WHERE scope_level = 4)) OVER gap AS end_count
        FROM votes
        GROUP BY object_key, key, value
        WINDOW gap AS (PARTITION BY object_key, key)
    )

    SELECT
        p.object_key, p.key, p.value, o.size_m, osmq_internal.get_highway_rank(o.tags ->> 'highway') AS highway_rank,
        o.street_id IS NOT NULL AS is_street, CASE p.key WHEN 'lanes' THEN osmq.oneway(o.tags) END AS oneway,
        p.cell_fraction, p.cell_count, p.district_fraction, p.district_count, p.region_fraction, p.region_count,
        p.street_fraction, p.street_count, p.end_fraction, p.end_count
    FROM pivoted AS p
    CROSS JOIN osmq_internal.get_consistency_object(p.object_key) AS o
    WHERE
        greatest(p.cell_fraction, p.district_fraction, p.region_fraction, p.street_fraction, p.end_fraction) >= 0.3
        AND p.value ~ '^[a-z0-9_:]+$';
END;

CREATE OR REPLACE VIEW osmq.value_suggestions AS
SELECT
    ('{node,way,relation}'::text[])[object_key & 3] AS osm_type, object_key >> 2 AS osm_id, key, value, probability
FROM osmq_data.consistency_suggestions;

CALL osmq_internal.comment_on_view(
    'osmq.value_suggestions', 'The most likely value of a key that an object lacks. For analysis, not for editing the map.',
    'osm_type', 'node, way or relation.',
    'osm_id', 'The OSM id.',
    'key', 'surface, lanes, lit or tracktype of a highway; building, for building=yes.',
    'value', 'The most likely value.',
    'probability', 'The probability that a mapper who adds the key chooses this value.'
);
CALL osmq_internal.grant_analyst_select('osmq.value_suggestions');
