-- needs: history, settings

-- Not inlined, so that the query around it can have parallel workers.
CREATE FUNCTION osmq_internal.find_node_cell(node bigint, way bigint, as_of timestamptz) RETURNS bigint
LANGUAGE sql STABLE PARALLEL SAFE
RETURN (SELECT osmq.cell_id(p.lon, p.lat) FROM osmq_internal.find_node_position(node, way, as_of) AS p);

-- Returns the POIs and buildings at as_of, each with its cell and its last edit.
CREATE FUNCTION osmq_internal.list_pois_and_buildings(as_of timestamptz)
RETURNS TABLE (
    object_key bigint, cell_id bigint, uid integer, edited_at timestamptz, is_poi boolean, is_building boolean
)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH tagged_nodes AS (
        SELECT node_id, uid, edited_at, tags, osmq_internal.make_node_point(lon_e7, lat_e7) AS geom
        FROM osmq_data.node_history
        WHERE tags IS NOT NULL AND edited_at <= as_of AND replaced_at > as_of
        UNION ALL
        SELECT p.node_id, n.uid, n.edited_at, p.tags, p.geom
        FROM osmq_data.points AS p
        -- A plain join would read all nodes.
        CROSS JOIN LATERAL (SELECT uid, edited_at FROM osmq_data.nodes WHERE node_id = p.node_id LIMIT 1) AS n  -- noqa: AM09
        WHERE (n.edited_at > as_of) IS NOT TRUE AND osmq.poi_category(p.tags) IS NOT NULL
    ),

    ways AS NOT MATERIALIZED (
        SELECT way_id, uid, edited_at, tags, node_ids FROM osmq_internal.way_versions
        WHERE edited_at <= as_of AND (replaced_at > as_of OR replaced_at = 'infinity')
    ),

    relations AS (
        SELECT relation_id, uid, edited_at, tags, first_way_id FROM osmq_data.relation_history
        WHERE edited_at <= as_of AND replaced_at > as_of
        UNION ALL
        SELECT r.relation_id, r.uid, r.edited_at, r.tags, (
            SELECT m.member_id FROM osmq_data.relation_members AS m
            WHERE m.relation_id = r.relation_id AND m.member_type = 'way'
            ORDER BY m.seq LIMIT 1
        ) AS first_way_id
        FROM osmq_data.relations AS r
        WHERE (r.edited_at > as_of) IS NOT TRUE
    ),

    multipolygons AS (
        SELECT r.relation_id, w.way_id, r.uid, r.edited_at, r.tags, w.node_ids
        FROM relations AS r
        INNER JOIN ways AS w ON w.way_id = r.first_way_id
        WHERE r.tags ->> 'type' = 'multipolygon'
    ),

    outlines AS (
        SELECT
            osmq.object_key('way', w.way_id) AS object_key, w.uid, w.edited_at, w.tags,
            coalesce(
                osmq.cell_id(n.lon_e7 / 1e7::float8, n.lat_e7 / 1e7::float8),
                osmq_internal.find_node_cell(osmq_internal.get_middle_node(w.node_ids), w.way_id, as_of)
            ) AS cell_id
        FROM ways AS w
        LEFT JOIN osmq_data.nodes AS n
            ON n.node_id = osmq_internal.get_middle_node(w.node_ids) AND (n.edited_at > as_of) IS NOT TRUE
        UNION ALL
        SELECT
            osmq.object_key('relation', relation_id) AS object_key, uid, edited_at, tags,
            osmq_internal.find_node_cell(osmq_internal.get_middle_node(node_ids), way_id, as_of) AS cell_id
        FROM multipolygons
    )

    SELECT
        osmq.object_key('node', node_id) AS object_key, osmq.cell_id(st_x(geom), st_y(geom)) AS cell_id, uid, edited_at,
        TRUE AS is_poi, FALSE AS is_building
    FROM tagged_nodes
    WHERE osmq.poi_category(tags) IS NOT NULL
    UNION ALL
    SELECT
        object_key, cell_id, uid, edited_at,
        osmq.poi_category(tags) IS NOT NULL AS is_poi, coalesce(tags ->> 'building', 'no') <> 'no' AS is_building
    FROM outlines
    WHERE tags ->> 'building' <> 'no' OR osmq.poi_category(tags) IS NOT NULL;
END;

-- Returns, per cell and kind of object, the object count, the contributor count and the days since the last edit.
CREATE FUNCTION osmq_internal.compute_cell_measures(as_of timestamptz)
RETURNS TABLE (cell_id bigint, kind text, objects integer, users integer, idle_days float8)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH objects AS MATERIALIZED (
        SELECT s.object_key, s.cell_id, s.uid, s.edited_at, k.kind
        FROM
            osmq_internal.list_pois_and_buildings(as_of) AS s,
            LATERAL (VALUES ('poi', s.is_poi), ('building', s.is_building)) AS k (kind, applies)
        WHERE k.applies
    ),

    earlier_edits AS (
        SELECT osmq.object_key('node', node_id) AS object_key, uid, edited_at FROM osmq_data.node_history
        WHERE tags IS NOT NULL
        UNION ALL
        SELECT osmq.object_key('way', way_id) AS object_key, uid, edited_at FROM osmq_data.way_history
        UNION ALL
        SELECT osmq.object_key('relation', relation_id) AS object_key, uid, edited_at FROM osmq_data.relation_history
    ),

    roads AS MATERIALIZED (
        SELECT way_id, cell_id, edited_at FROM osmq_internal.list_last_road_edits(as_of)
        WHERE is_road
    ),

    edits AS (
        SELECT cell_id, kind, uid, edited_at, 1 AS objects FROM objects
        UNION ALL
        SELECT o.cell_id, o.kind, e.uid, e.edited_at, 0 AS objects
        FROM objects AS o
        INNER JOIN earlier_edits AS e USING (object_key)
        WHERE e.edited_at <= as_of
        UNION ALL
        SELECT cell_id, 'road' AS kind, NULL AS uid, edited_at, 1 AS objects FROM roads
        UNION ALL
        SELECT r.cell_id, 'road' AS kind, e.uid, e.edited_at, 0 AS objects
        FROM roads AS r
        INNER JOIN osmq_data.road_edits AS e USING (way_id)
        WHERE e.edited_at <= as_of
    ),

    by_editor AS (
        SELECT cell_id, kind, uid, sum(objects) AS objects, max(edited_at) AS edited_at FROM edits
        WHERE cell_id IS NOT NULL
        GROUP BY cell_id, kind, uid
    )

    SELECT
        cell_id, kind, sum(objects)::integer AS objects,
        CASE WHEN (SELECT osmq_internal.has_contributors()) THEN count(uid)::integer END AS users,
        osmq_internal.compute_days_between(max(edited_at), as_of) AS idle_days
    FROM by_editor
    GROUP BY cell_id, kind;
END;

CREATE OR REPLACE FUNCTION osmq.grid_activity_at(as_of timestamptz)
RETURNS TABLE (
    cell_id bigint, roads integer, road_users integer, road_idle_days float8, pois integer, poi_users integer,
    poi_idle_days float8, buildings integer, building_users integer, building_idle_days float8, active boolean,
    geom geometry
)
LANGUAGE sql STABLE PARALLEL SAFE SECURITY DEFINER
BEGIN ATOMIC
    WITH measures AS MATERIALIZED (SELECT * FROM osmq_internal.compute_cell_measures(as_of)),

    -- Only cells with that kind of object count: with the empty ones, every cut-off would be near zero.
    cutoffs AS MATERIALIZED (
        SELECT
            kind,
            osmq_internal.compute_cutoff(kind || 's', array_agg(objects)) AS objects,
            osmq_internal.compute_cutoff(kind || '_users', array_agg(users)) AS users,
            osmq_internal.compute_cutoff(kind || '_idle_days', array_agg(idle_days)) AS idle_days
        FROM measures
        GROUP BY kind
    ),

    cells AS (
        SELECT
            m.cell_id,
            count(*) FILTER (WHERE m.objects >= c.objects) + count(*) FILTER (WHERE m.users >= c.users)
            + count(*) FILTER (WHERE m.idle_days <= c.idle_days) AS met_count,
            sum(num_nulls(m.users, m.idle_days)) AS unknown_count,
            (SELECT CASE WHEN osmq_internal.has_contributors() THEN 0 END) AS empty_user_count,
            (SELECT osmq_internal.compute_cutoff('conditions')) AS required_count
        FROM measures AS m
        INNER JOIN cutoffs AS c USING (kind)
        GROUP BY m.cell_id
    )

    SELECT
        c.cell_id,
        coalesce(r.objects, 0) AS roads, coalesce(r.users, c.empty_user_count) AS road_users, r.idle_days AS road_idle_days,
        coalesce(p.objects, 0) AS pois, coalesce(p.users, c.empty_user_count) AS poi_users, p.idle_days AS poi_idle_days,
        coalesce(b.objects, 0) AS buildings, coalesce(b.users, c.empty_user_count) AS building_users,
        b.idle_days AS building_idle_days,
        CASE WHEN c.met_count >= c.required_count THEN TRUE WHEN c.met_count + c.unknown_count < c.required_count THEN FALSE END AS active,
        osmq.cell_outline(c.cell_id) AS geom
    FROM cells AS c
    LEFT JOIN measures AS r ON r.cell_id = c.cell_id AND r.kind = 'road'
    LEFT JOIN measures AS p ON p.cell_id = c.cell_id AND p.kind = 'poi'
    LEFT JOIN measures AS b ON b.cell_id = c.cell_id AND b.kind = 'building';
END;

COMMENT ON FUNCTION osmq.grid_activity_at IS
'The view grid_activity as it would have been at some time of the history.';

CREATE OR REPLACE VIEW osmq.grid_activity AS
SELECT
    cell_id, roads, road_users, road_idle_days, pois, poi_users, poi_idle_days, buildings, building_users,
    building_idle_days, active, geom
FROM osmq_data.grid_activity;

CALL osmq_internal.comment_on_view(
    'osmq.grid_activity', 'The mapping activity in each 1 km cell that holds a road, a POI or a building.',
    'cell_id', 'The cell of the worldwide grid.',
    'roads', 'The roads whose middle node is in it.',
    'road_users', 'The contributors who ever edited these roads; NULL without history.',
    'road_idle_days', 'Days from the last edit of one of them to the date of the data.',
    'pois', 'Its points of interest.',
    'poi_users', 'The contributors who ever edited these POIs; NULL without history.',
    'poi_idle_days', 'Days since the last edit of one of them.',
    'buildings', 'Its buildings.',
    'building_users', 'The contributors who ever edited these buildings; NULL without history.',
    'building_idle_days', 'Days since the last edit of one of them.',
    'active', 'True with more than two of the nine conditions met; NULL if missing measures could decide it.',
    'geom', 'The square.'
);
CALL osmq_internal.grant_analyst_select('osmq.grid_activity');
