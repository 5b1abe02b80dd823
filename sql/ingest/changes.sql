CALL osmq_internal.declare_setting(
    'update.renew_share', 0.05, 0, 1,
    'Once diffs have changed this fraction of the map, network-wide features and models are computed again.'
);

-- Returns the stored version of each of `ids`, or the version that deleted it.
CREATE FUNCTION osmq_internal.list_known_versions(object_type text, ids bigint[])
RETURNS TABLE (osm_id bigint, version integer, is_visible boolean)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT node_id, version, TRUE FROM osmq_data.nodes
    WHERE object_type = 'node' AND node_id = any(ids)
    UNION ALL
    SELECT way_id, version, TRUE FROM osmq_data.ways
    WHERE object_type = 'way' AND way_id = any(ids)
    UNION ALL
    SELECT relation_id, version, TRUE FROM osmq_data.relations
    WHERE object_type = 'relation' AND relation_id = any(ids)
    UNION ALL
    SELECT deleted.osm_id, max(deleted.version), FALSE
    FROM (
        SELECT osm_id, version FROM osmq_data.deletions
        WHERE osm_type = object_type AND osm_id = any(ids)
        UNION ALL
        SELECT node_id, version FROM osmq_data.node_history
        WHERE object_type = 'node' AND node_id = any(ids) AND replaced_at IS NULL
        UNION ALL
        SELECT way_id, version FROM osmq_data.way_history
        WHERE object_type = 'way' AND way_id = any(ids) AND replaced_at IS NULL
        UNION ALL
        SELECT relation_id, version FROM osmq_data.relation_history
        WHERE object_type = 'relation' AND relation_id = any(ids) AND replaced_at IS NULL
    ) AS deleted
    GROUP BY deleted.osm_id;
END;

CREATE FUNCTION osmq_internal.list_object_states(node_ids bigint[], way_ids bigint[], relation_ids bigint[])
RETURNS TABLE (osm_type text, osm_id bigint, tags jsonb, geom geometry)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT 'node', node_id, tags, geom FROM osmq_data.points
    WHERE node_id = any(list_object_states.node_ids)
    UNION ALL
    SELECT 'way', way_id, tags, coalesce(line, area) FROM osmq_data.ways
    WHERE way_id = any(way_ids)
    UNION ALL
    SELECT 'relation', relation_id, tags, area FROM osmq_data.relations
    WHERE relation_id = any(relation_ids);
END;

-- Returns the contribution of these objects to osmq.coverage.counts.
CREATE FUNCTION osmq_internal.count_objects(node_ids bigint[], way_ids bigint[], relation_ids bigint[])
RETURNS TABLE (name text, object_count bigint)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT 'nodes', count(*) FROM osmq_data.nodes
    WHERE node_id = any(count_objects.node_ids)
    UNION ALL
    SELECT counted.name, count(*)
    FROM
        osmq_internal.list_object_states('{}', way_ids, relation_ids) AS o
    LEFT JOIN osmq_data.ways AS w ON o.osm_type = 'way' AND o.osm_id = w.way_id
    CROSS JOIN unnest(ARRAY[
        o.osm_type || 's',
        'ways_' || w.flaw,
        CASE WHEN osmq.is_road(w.highway) AND w.line IS NOT NULL THEN 'roads' END,
        CASE WHEN o.tags ->> 'building' <> 'no' AND st_dimension(o.geom) = 2 THEN 'buildings' END,
        CASE
            WHEN o.osm_type = 'relation' AND o.tags ->> 'type' = 'multipolygon' AND o.geom IS NULL
                THEN 'relations_without_area'
        END
    ]) AS counted (name)
    WHERE counted.name IS NOT NULL
    GROUP BY counted.name;
END;

-- Returns true for a node in the chosen area, and for a way with such a node.
CREATE FUNCTION osmq_internal.has_node_in_chosen_area(object_type text, object_id bigint) RETURNS boolean
LANGUAGE sql STABLE
RETURN EXISTS (
    SELECT FROM osmq_data.nodes AS n
    WHERE
        n.node_id = any(CASE object_type
            WHEN 'node' THEN ARRAY[object_id]
            WHEN 'way' THEN (SELECT w.node_ids FROM osmq_data.ways AS w WHERE w.way_id = object_id)
        END)
        AND st_intersects((SELECT m.chosen_area FROM osmq_data.map AS m), osmq_internal.make_node_point(n.lon_e7, n.lat_e7))
);

CREATE VIEW osmq_internal.edit_count AS
SELECT coalesce(max(revision::bigint), 0) AS edit_count FROM osmq_data.revisions
WHERE input = 'edits';

-- A URL is shown without its credentials and query, which may contain a key. Paths are personal data.
CREATE OR REPLACE VIEW osmq.watched AS
SELECT regexp_replace(input, '(?<=://)[^/]*@|\?.*', '', 'g') AS watched FROM osmq_data.watched
WHERE (SELECT osmq_internal.can_read_private_data());

CALL osmq_internal.comment_on_view(
    'osmq.watched', 'The inputs that every update reads again. Only the owner sees rows.',
    'watched', 'A directory, a file or a URL.'
);
CALL osmq_internal.grant_analyst_select('osmq.watched');
