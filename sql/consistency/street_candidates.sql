-- needs: candidates
-- Values that break along a street, and gaps that the neighbors decide.

-- Returns true for a key whose value usually holds along a street, whatever the direction of each way.
CREATE FUNCTION osmq_internal.is_street_key(key text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN key IN (
    'highway', 'waterway', 'name', 'ref', 'int_ref', 'maxspeed', 'oneway', 'lanes', 'surface', 'tracktype', 'service',
    'layer', 'junction', 'access', 'lit', 'wikidata', 'wikipedia', 'gauge', 'electrified', 'voltage', 'frequency'
) OR key LIKE 'name:%';

-- Returns the values on the streets of the ways in keys, with the number of ways that have each, and that have the key.
CREATE FUNCTION osmq_internal.count_street_values(keys bigint[])
RETURNS TABLE (street_id bigint, key text, value text, way_count integer, tagged_count integer,
    street_way_count integer)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        w.street_id, t.key, t.value, count(*)::integer AS way_count,
        (sum(count(*)) OVER (PARTITION BY w.street_id, t.key))::integer AS tagged_count,
        (max(count(*)) OVER (PARTITION BY w.street_id))::integer AS street_way_count
    FROM osmq_data.consistency_objects AS w, jsonb_each_text(w.tags) AS t
    WHERE
        w.street_id = any(array(SELECT DISTINCT o.street_id FROM osmq_internal.read_consistency_objects(keys) AS o))
        AND osmq_internal.is_street_key(t.key)
    GROUP BY w.street_id, t.key, t.value;
END;

-- Steps, modal filters and pedestrian zones legitimately interrupt a street, and a path often continues under its name.
CREATE FUNCTION osmq_internal.is_plausible_class_change(highway text, new_highway text,
    end_count bigint) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN highway IN ('path', 'track', 'service') THEN end_count = 2
    ELSE osmq.is_road(highway)
END AND (osmq.is_road(new_highway) OR new_highway IN ('path', 'cycleway')) AND new_highway <> 'road';

CREATE FUNCTION osmq_internal.find_street_candidates(keys bigint[]) RETURNS SETOF osmq_internal.consistency_candidate
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH ways AS MATERIALIZED (
        SELECT * FROM osmq_internal.read_consistency_objects(keys)
        WHERE first_node_id IS NOT NULL
    ),

    continuations AS MATERIALIZED (SELECT * FROM osmq_internal.find_continuations(keys)),

    street_values AS MATERIALIZED (SELECT * FROM osmq_internal.count_street_values(keys)),

    end_values AS (
        SELECT c.object_key, t.key, t.value, count(*) AS end_count, jsonb_agg(c.other_key) AS related_keys
        FROM continuations AS c
        INNER JOIN ways AS w USING (object_key)
        CROSS JOIN jsonb_each_text(c.other_tags) AS t
        WHERE
            osmq_internal.is_street_key(t.key) AND t.value IS DISTINCT FROM w.tags ->> t.key
            AND (t.key <> 'oneway' OR c.is_same_direction OR t.value = 'no')
        GROUP BY c.object_key, t.key, t.value
    ),

    majority_values AS (
        SELECT w.object_key, s.key, s.value
        FROM ways AS w
        INNER JOIN street_values AS s USING (street_id)
        WHERE
            s.key NOT IN ('oneway', 'layer', 'junction') AND s.value IS DISTINCT FROM w.tags ->> s.key
            AND s.way_count >= greatest(2, 0.7 * (s.street_way_count - 1))
    ),

    proposals AS (
        SELECT
            object_key, key, value, w.tags ->> key AS old_value, w.street_id, e.related_keys,
            osmq.is_bridge(w.tags) OR osmq.is_tunnel(w.tags) OR osmq.is_roundabout(w.tags) AS is_structure,
            coalesce(e.end_count, 0) AS end_count, m.value IS NOT NULL AS is_majority,
            count(e.key) OVER (PARTITION BY object_key) - (e.key IS NOT NULL)::integer AS difference_count
        FROM end_values AS e
        FULL JOIN majority_values AS m USING (object_key, key, value)
        INNER JOIN ways AS w USING (object_key)
    ),

    ends AS (
        SELECT object_key, jsonb_agg(other_tags) AS tag_sets, sum(branch_count) AS branch_count FROM continuations
        GROUP BY object_key
    )

    SELECT
        object_key, 'street' AS source, p.key, p.old_value, p.value,
        coalesce(proposed.way_count, 0) AS support_count,
        coalesce(own.way_count - 1, 0) AS own_count,
        coalesce(proposed.street_way_count - 1, 0) AS total_count,
        jsonb_build_object(
            'end_count', p.end_count, 'related_keys', p.related_keys, 'difference_count', p.difference_count,
            'branch_count', e.branch_count,
            'own_end_count',
            (e.tag_sets -> 0 ->> p.key = p.old_value IS TRUE)::integer
            + (e.tag_sets -> 1 ->> p.key = p.old_value IS TRUE)::integer
        ) AS facts
    FROM proposals AS p
    LEFT JOIN ends AS e USING (object_key)
    LEFT JOIN street_values AS proposed
        ON (p.street_id, p.key, p.value) = (proposed.street_id, proposed.key, proposed.value)
    LEFT JOIN street_values AS own ON (p.street_id, p.key, p.old_value) = (own.street_id, own.key, own.value)
    WHERE
        (p.old_value IS NOT NULL OR p.key IN ('name', 'ref', 'maxspeed', 'oneway', 'surface') AND p.value <> 'no')
        AND (p.end_count = 2 OR p.is_majority)
        -- A bridge, tunnel or roundabout can have a name, layer and surface of its own.
        AND NOT (p.is_structure AND p.key ~ '^(name|wiki|layer|surface|lit|junction)')
        -- These often vary on paths and along streets, so they need both kinds of evidence.
        AND (p.key NOT IN ('surface', 'lit', 'lanes', 'tracktype') OR p.end_count = 2 AND p.is_majority)
        AND (p.key <> 'highway' OR osmq_internal.is_plausible_class_change(p.old_value, p.value, p.end_count));
END;

-- Two spellings of a name on highways that share an end node. The model's code keeps similar pairs.
CREATE FUNCTION osmq_internal.find_street_spelling_candidates(keys bigint[])
RETURNS SETOF osmq_internal.consistency_candidate
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH ways AS MATERIALIZED (
        SELECT * FROM osmq_internal.read_consistency_objects(keys)
        WHERE street_id IS NOT NULL
    ),

    pairs AS (
        SELECT DISTINCT ON (w.street_id, n.name) w.street_id, w.name, n.name AS other_name,
        n.street_id AS other_street_id
        FROM ways AS w
        CROSS JOIN LATERAL (
            SELECT name, street_id FROM osmq_data.consistency_objects
            WHERE first_node_id IN (w.first_node_id, w.last_node_id)
                OR last_node_id IN (w.first_node_id, w.last_node_id)
            LIMIT 16  -- noqa: AM09
        ) AS n
        WHERE n.name <> w.name AND n.street_id IS NOT NULL
            AND (abs(length(n.name) - length(w.name)) <= 2 OR w.name !~ ' ' AND strpos(n.name, w.name) > 0)
        ORDER BY w.street_id, n.name, n.street_id
    ),

    counted AS MATERIALIZED (
        SELECT
            p.*,
            (SELECT count(*)::integer FROM osmq_data.consistency_objects WHERE street_id = p.other_street_id)
                AS way_count,
            (SELECT count(*)::integer FROM osmq_data.consistency_objects WHERE street_id = p.street_id) AS own_way_count
        FROM pairs AS p
        WHERE strpos(p.other_name, p.name) > 0 OR EXISTS (
            SELECT osmq_internal.list_deletions(osmq_internal.normalize_value(p.name))
            INTERSECT
            SELECT osmq_internal.list_deletions(osmq_internal.normalize_value(p.other_name))
        )
    )

    SELECT
        w.object_key, 'street_spelling' AS source, 'name' AS key, w.name, c.other_name, c.way_count,
        c.own_way_count - 1 AS own_count, c.way_count + c.own_way_count - 1 AS total_count,
        jsonb_build_object('related_keys', ARRAY[c.other_street_id * 4 + 2]) AS facts
    FROM counted AS c
    INNER JOIN ways AS w USING (street_id);
END;

-- A bridge or tunnel without a layer that crosses another way on the ground, with no shared node.
CREATE FUNCTION osmq_internal.find_layer_candidates(keys bigint[]) RETURNS SETOF osmq_internal.consistency_candidate
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        o.object_key, 'layer' AS source, 'layer' AS key, NULL AS old_value,
        CASE WHEN osmq.is_bridge(o.tags) THEN '1' ELSE '-1' END AS new_value, 1 AS support_count, 0 AS own_count,
        1 AS total_count, jsonb_build_object('related_keys', ARRAY[c.way_id * 4 + 2], 'detail', c.category) AS facts
    FROM osmq_internal.read_consistency_objects(keys) AS o
    INNER JOIN osmq_data.ways AS w ON w.way_id = o.object_key >> 2
    CROSS JOIN LATERAL (
        SELECT c.way_id, osmq_internal.get_main_category(c.tags) AS category FROM osmq_data.ways AS c
        WHERE
            st_intersects(c.line, w.line) AND NOT c.node_ids && w.node_ids AND c.tags ?| '{highway,railway,waterway}'
            AND NOT c.tags ?| '{layer,bridge,tunnel,level,location}'
        ORDER BY c.way_id
        LIMIT 1
    ) AS c
    WHERE
        o.first_node_id IS NOT NULL AND NOT o.tags ?| '{layer,level}'
        AND (osmq.is_bridge(o.tags) OR o.tags ->> 'tunnel' IN ('yes', 'culvert'));
END;

-- A layer on a road that is no bridge or tunnel, and that neither crosses nor continues a way on another layer.
CREATE FUNCTION osmq_internal.find_stray_layer_candidates(keys bigint[])
RETURNS SETOF osmq_internal.consistency_candidate
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        o.object_key, 'stray_layer' AS source, 'layer' AS key, o.tags ->> 'layer' AS old_value, NULL AS new_value,
        0 AS support_count, 0 AS own_count, 0 AS total_count, '{}'::jsonb AS facts
    FROM osmq_internal.read_consistency_objects(keys) AS o
    INNER JOIN osmq_data.ways AS w ON w.way_id = o.object_key >> 2
    WHERE
        o.first_node_id IS NOT NULL AND o.tags ?& '{highway,layer}' AND o.tags ->> 'layer' <> '0'
        AND NOT o.tags ?| '{bridge,tunnel,covered,level,indoor,location,embankment,cutting,incline,man_made}'
        AND o.category <> 'highway=steps'
        AND NOT EXISTS (
            SELECT FROM osmq_internal.objects AS c
            WHERE
                st_intersects(c.geom, w.line) AND c.osm_type <> 'node' AND c.osm_id <> w.way_id
                AND (
                    c.tags ?| '{bridge,tunnel,building,level,man_made}' OR c.tags ->> 'amenity' = 'parking'
                    OR c.tags ?| '{highway,railway,waterway}' AND st_crosses(c.geom, w.line)
                )
            OFFSET 0  -- noqa: AM09
        );
END;
