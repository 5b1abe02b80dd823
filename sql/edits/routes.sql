-- needs: trust/history
-- Gaps that edits left in route relations.

-- Returns a way's node ids, or a relation's member keys, as they were after the batch. NULL if it did not exist.
CREATE FUNCTION osmq_internal.get_logged_refs(object_type text, object_id bigint, as_of_batch_id bigint, current_refs bigint[])
RETURNS bigint[]
LANGUAGE sql STABLE PARALLEL SAFE
RETURN (
    SELECT s.refs FROM (
        SELECT old_refs AS refs, batch_id FROM osmq_data.edit_log
        -- A history file logs no member lists.
        WHERE
            osm_id = object_id AND osm_type = object_type AND batch_id + 0 > as_of_batch_id
            AND coalesce(old_refs, new_refs) IS NOT NULL
        UNION ALL
        SELECT current_refs, NULL
    ) AS s
    ORDER BY s.batch_id NULLS LAST LIMIT 1
);

-- Returns the nodes at which the route's ways ended after the batch. At a loose end, no other way of it has the node.
CREATE FUNCTION osmq_internal.list_route_ends(route_id bigint, as_of_batch_id bigint)
RETURNS TABLE (node_id bigint, is_loose boolean)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH member_ways AS MATERIALIZED (
        SELECT osmq_internal.get_logged_refs(
            'way', m.object_key >> 2, as_of_batch_id, (SELECT w.node_ids FROM osmq_data.ways AS w WHERE w.way_id = m.object_key >> 2)
        ) AS node_ids
        FROM (
            SELECT DISTINCT unnest(osmq_internal.get_logged_refs('relation', route_id, as_of_batch_id, array(
                SELECT osmq.object_key(member_type, member_id) FROM osmq_data.relation_members
                WHERE relation_id = route_id
            ))) AS object_key
        ) AS m
        WHERE m.object_key = osmq.object_key('way', m.object_key >> 2)
    )

    SELECT n.node_id, count(*) = 1 AS is_loose
    FROM member_ways AS w, unnest(w.node_ids) WITH ORDINALITY AS n (node_id, ordinal)
    GROUP BY n.node_id
    HAVING bool_or(n.ordinal IN (1, cardinality(w.node_ids)));
END;

CREATE FUNCTION osmq_internal.count_loose_route_ends(route_id bigint, as_of_batch_id bigint) RETURNS bigint
LANGUAGE sql STABLE STRICT PARALLEL SAFE
RETURN (SELECT count(*) FILTER (WHERE is_loose) FROM osmq_internal.list_route_ends(route_id, as_of_batch_id));

-- Returns those of the edits that broke a route: it has two more loose ends, and one of them was a joint. The edit is
-- that of a member way that ended there or, if there is none, that of the relation.
CREATE FUNCTION osmq_internal.list_route_gaps(edit_ids bigint[])
RETURNS TABLE (edit_id bigint, route_id bigint, route text, route_count bigint)
LANGUAGE sql STABLE
BEGIN ATOMIC
    WITH candidates AS MATERIALIZED (
        SELECT e.edit_id, e.batch_id, r.relation_id, r.tags, e.osm_type, osmq_internal.get_end_nodes(e.old_refs) AS end_ids
        FROM osmq_data.edit_log AS e
        CROSS JOIN LATERAL (
            SELECT e.osm_id AS relation_id
            WHERE e.osm_type = 'relation' AND NOT e.new_refs @> e.old_refs
            UNION
            SELECT m.relation_id FROM osmq_data.relation_members AS m
            WHERE
                e.osm_type = 'way' AND m.member_type = 'way' AND m.member_id = e.osm_id
                AND NOT coalesce(e.new_refs, '{}') @> osmq_internal.get_end_nodes(e.old_refs)
        ) AS p
        INNER JOIN osmq_data.relations AS r USING (relation_id)
        WHERE e.edit_id = any(edit_ids) AND e.old_refs IS NOT NULL AND r.tags ->> 'type' = 'route'
    ),

    breaks AS MATERIALIZED (
        SELECT c.relation_id, c.batch_id, b.node_ids
        FROM (SELECT DISTINCT relation_id, batch_id FROM candidates) AS c
        CROSS JOIN LATERAL (
            SELECT
                array_agg(node_id) FILTER (
                    -- The way that continues the route may be outside the extract.
                    WHERE CASE WHEN n.is_loose AND NOT o.is_loose THEN (
                        SELECT NOT osmq.is_near_edge(osmq_internal.make_node_point(x.lon_e7, x.lat_e7))
                        FROM osmq_data.nodes AS x
                        WHERE x.node_id = n.node_id
                    ) END
                ) AS node_ids,
                count(*) FILTER (WHERE n.is_loose) - count(*) FILTER (WHERE o.is_loose) AS added_count
            FROM osmq_internal.list_route_ends(c.relation_id, c.batch_id - 1) AS o
            FULL JOIN osmq_internal.list_route_ends(c.relation_id, c.batch_id) AS n USING (node_id)
        ) AS b
        WHERE b.added_count >= 2 AND b.node_ids IS NOT NULL
    ),

    causes AS (
        SELECT DISTINCT ON (relation_id, batch_id) c.edit_id, relation_id, c.tags
        FROM breaks AS b
        INNER JOIN candidates AS c USING (relation_id, batch_id)
        WHERE c.osm_type = 'relation' OR c.end_ids && b.node_ids
        ORDER BY relation_id ASC, batch_id ASC, c.osm_type DESC, c.edit_id ASC
    )

    SELECT DISTINCT ON (edit_id)
        edit_id, relation_id AS route_id,
        concat_ws(' ', tags ->> 'route', 'route', coalesce(tags ->> 'name', tags ->> 'ref', relation_id::text)) AS route,
        count(*) OVER (PARTITION BY edit_id) AS route_count
    FROM causes
    ORDER BY edit_id, relation_id;
END;
