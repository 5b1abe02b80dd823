-- needs: terms
-- Selects the suggestions that become findings: those with checkable evidence, and no reason to abstain.

CREATE FUNCTION osmq_internal.get_endpoint_ids(nodes bigint[]) RETURNS bigint[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ARRAY[nodes[1], nodes[cardinality(nodes)]];

CREATE FUNCTION osmq_internal.count_shared_nodes(nodes bigint[], other_nodes bigint[]) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (SELECT count(*) FROM unnest(nodes) AS node_ids (id) WHERE id = any(other_nodes));

-- The tags that make an object complete under an iD preset without a primary key; the value * matches any. A key that
-- also refines a highway tag, as crossing refines highway=crossing, counts only with the preset's value.
CREATE VIEW osmq_internal.standalone_tags AS
SELECT DISTINCT t.key, CASE WHEN t.key = any(c.category_values) THEN t.value ELSE '*' END AS value
FROM
    osmq_internal.presets AS p,
    jsonb_each_text(p.tags) AS t,
    (
        SELECT array_agg(value) AS category_values FROM osmq_internal.known_tags
        WHERE key = 'highway'
    ) AS c
WHERE
    p.tags - t.key = '{}' AND p.geometries <> '{relation}' AND NOT osmq_internal.is_metadata_key(t.key)
    AND NOT coalesce(p.added_tags, p.tags) ?| osmq_internal.get_primary_keys();

-- Returns the term of `tags` with the most support for `category`. It must be used by at least 3 objects of the
-- category, which are 60% of its objects. It is void if another term of its type indicates another category.
CREATE FUNCTION osmq_internal.find_term_evidence(tags jsonb, target_dimension integer, category text)
RETURNS TABLE (evidence_type text, term text, support_count integer, object_count integer)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH terms AS (
        -- The counts of key=value replace those of its key.
        SELECT DISTINCT ON (t.is_name, k.key)
            c.*, k.key, coalesce((c.category_counts ->> category)::integer, 0) AS support_count,
            (SELECT max(value::integer) FROM jsonb_each_text(c.category_counts)) AS max_count,
            split_part(k.key, ':', 1) = any(string_to_array(category, '=')) AS is_subtag
        FROM osmq_internal.list_object_terms(tags) AS t, split_part(t.term, '=', 1) AS k (key), osmq_data.tag_term_counts AS c
        WHERE (c.term, c.is_name, c.is_line) = (t.term, t.is_name, target_dimension = 1)
        ORDER BY t.is_name ASC, k.key ASC, length(t.term) DESC
    ),

    evidence AS (
        SELECT CASE WHEN is_name THEN 'name' WHEN is_subtag THEN 'subtag' ELSE 'tag' END AS evidence_type, *
        FROM terms AS t
        WHERE
            support_count >= greatest(3, 0.6 * object_count)
            AND CASE
                WHEN is_name THEN category <> 'building=yes'
                -- A negation, or a value that neither the region nor iD uses, implies nothing.
                WHEN is_subtag THEN tags ->> key NOT IN ('no', 'none') AND (
                    term <> key OR tags ->> key ~ '^[0-9]'
                    OR EXISTS (SELECT FROM osmq_internal.known_keys AS k WHERE k.key = t.key AND tags ->> k.key = any(k.known_values))
                )
                -- Flags, numbers and import keys fit any category, and an unnamed point is mostly a remark on its way.
                ELSE split_part(term, '=', 2) NOT IN ('', 'yes', 'no') AND (target_dimension > 0 OR tags ? 'name')
                    AND EXISTS (SELECT FROM osmq_internal.known_keys AS k WHERE k.key = t.key)
            END
            AND ((is_subtag AND NOT is_name) OR NOT EXISTS (
                SELECT FROM terms AS other
                WHERE other.is_name = t.is_name AND other.support_count = 0 AND other.max_count >= greatest(3, 0.4 * other.object_count)
            ))
    )

    SELECT evidence_type, term, support_count, object_count FROM evidence
    ORDER BY evidence_type = 'subtag' DESC, is_name ASC, (support_count + 1.0) / (object_count + 2) DESC, term ASC
    LIMIT 1;
END;

-- Returns the two ways of `category` that continue a line at its endpoints. One way alone is no evidence.
CREATE FUNCTION osmq_internal.find_neighbor_evidence(geom geometry, nodes bigint[], category text)
RETURNS TABLE (evidence_type text, term text, support_count integer, object_count integer)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        'neighbor' AS evidence_type, string_agg('way/' || way_id, ' and ' ORDER BY way_id) AS term,
        2 AS support_count, 2 AS object_count
    FROM (
        SELECT min(w.way_id) AS way_id
        FROM unnest(osmq_internal.get_endpoint_ids(nodes)) AS endpoint_id, osmq_data.ways AS w
        WHERE
            st_dimension(geom) = 1 AND w.line && geom AND endpoint_id = any(osmq_internal.get_endpoint_ids(w.node_ids))
            AND category IN (SELECT osmq.categories(w.tags))
        GROUP BY endpoint_id
    ) AS continuations
    HAVING count(DISTINCT way_id) = 2;
END;

-- Returns whether adding `category` to the object would duplicate a nearby object, or lie within one of its kind.
CREATE FUNCTION osmq_internal.is_mapped_nearby(target osmq_internal.tag_sources, category text) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN EXISTS (
    SELECT
    FROM (
        -- The limit bounds the cost where thousands of objects coincide.
        SELECT * FROM (
            SELECT 'node' AS osm_type, node_id AS osm_id, tags, ARRAY[node_id] AS node_ids, geom::geometry FROM osmq_data.points
            WHERE geom && osmq.box_around((target).geom, 50) AND st_dimension((target).geom) <> 1
            ORDER BY geom <-> (target).geom LIMIT 200
        ) AS nearest_points
        UNION ALL
        SELECT 'way' AS osm_type, way_id AS osm_id, tags, node_ids, coalesce(area, line) AS geom FROM osmq_data.ways
        WHERE line && osmq.box_around((target).geom, 50) OR area && osmq.box_around((target).geom, 50)
        UNION ALL
        SELECT 'relation' AS osm_type, relation_id AS osm_id, tags, '{}' AS node_ids, area AS geom FROM osmq_data.relations
        WHERE area && (target).geom
    ) AS other, osmq.categories(other.tags) AS other_category
    WHERE CASE
        WHEN st_dimension((target).geom) = 1
            THEN split_part(other_category, '=', 1) = split_part(category, '=', 1)
                AND osmq_internal.count_shared_nodes((target).node_ids, other.node_ids) > greatest(2, cardinality((target).node_ids) / 2)
                OR other.node_ids = (target).node_ids
        WHEN category LIKE 'building=%' THEN other_category LIKE 'building=%' AND st_intersects(other.geom, st_pointonsurface((target).geom))
        WHEN other_category = category AND NOT (other.tags ? 'name' AND (target).tags ? 'name')
            THEN st_dwithin(other.geom::geography, (target).geom::geography, 10) AND NOT st_touches(other.geom, (target).geom)
        WHEN other_category = category AND st_dimension(other.geom) = 2 AND st_intersects(other.geom, (target).geom) THEN TRUE
        WHEN other_category LIKE 'building=%' OR st_dimension(other.geom) = 1 THEN FALSE
        ELSE other.tags ? 'name' AND (
            SELECT count(*) FILTER (WHERE own_term = other_term) >= CASE
                WHEN other_category = category THEN least(2, count(own_term), count(other_term))
                ELSE greatest(2, least(count(own_term), count(other_term)))
            END AND count(own_term) * count(other_term) > 0 OR lower(other.tags ->> 'name') = lower((target).tags ->> 'name')
            FROM osmq_internal.list_name_terms(lower((target).tags ->> 'name')) AS own_term
            FULL JOIN osmq_internal.list_name_terms(lower(other.tags ->> 'name')) AS other_term ON own_term = other_term
        )
    END
);

-- Returns the proposal for each of `keys` (NULL: all) that has one. `agreement_rates` maps evidence types to calibration factors.
CREATE FUNCTION osmq_internal.compute_category_proposals(keys bigint[], agreement_rates jsonb)
RETURNS SETOF osmq_data.tag_proposals
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET enable_memoize = off SET plan_cache_mode = force_custom_plan AS $$
BEGIN
    RETURN QUERY
    WITH standalone AS MATERIALIZED (SELECT * FROM osmq_internal.standalone_tags),

    candidates AS MATERIALIZED (
        SELECT sc.object_key, sc.tags AS suggestions, sc.scores, o.dimension, s AS source
        FROM osmq_data.tag_scores AS sc
        INNER JOIN osmq_data.tag_objects AS o USING (object_key)
        CROSS JOIN LATERAL (SELECT source AS s FROM osmq_internal.get_tag_source(sc.object_key) AS source OFFSET 0) AS sources
        WHERE
            (keys IS NULL OR sc.object_key = any(keys))
            AND o.uncategorized_class IN ('named', 'other') AND sc.scores[1] >= (SELECT osmq.setting('tags.min_confidence'))
            AND NOT EXISTS (SELECT FROM standalone AS t WHERE (s).tags ? t.key AND t.value IN ('*', (s).tags ->> t.key))
            -- A relation can hold the category of its members.
            AND NOT EXISTS (
                SELECT FROM osmq_data.relation_members AS m WHERE m.member_id = (s).osm_id AND m.member_type = (s).osm_type
            )
            -- A misspelled primary key is reported as such.
            AND NOT EXISTS (
                SELECT FROM osmq_data.tag_misspellings AS m
                WHERE m.object_key = sc.object_key AND m.common_key = any(osmq_internal.get_primary_keys())
            )
    ),

    supported AS MATERIALIZED (
        SELECT DISTINCT ON (c.object_key) c.object_key, c.source, s.category, e.*
        FROM candidates AS c, unnest(c.suggestions, c.scores) AS s (category, score), LATERAL (
            SELECT * FROM osmq_internal.find_term_evidence((c.source).tags, c.dimension, s.category)
            UNION ALL
            SELECT * FROM osmq_internal.find_neighbor_evidence((c.source).geom, (c.source).node_ids, s.category)
            LIMIT 1
        ) AS e
        WHERE s.score >= (SELECT osmq.setting('tags.min_confidence'))
        -- The function of a building says more than its outline does.
        ORDER BY c.object_key, s.category LIKE 'building=%', s.score DESC, s.category
    )

    SELECT
        object_key, category, evidence_type, term, support_count, object_count,
        ((agreement_rates ->> evidence_type)::real * (support_count + 1) / (object_count + 2))::real
    FROM supported
    WHERE NOT osmq_internal.is_mapped_nearby(source, category);
END
$$;
