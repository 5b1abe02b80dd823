CALL osmq_internal.declare_setting(
    'edits.retention_days', 90, 0, 36500, 'Edits are kept for this many days before the date of the map.'
);

CREATE FUNCTION osmq_internal.get_edit_retention_start() RETURNS timestamptz
LANGUAGE sql STABLE
RETURN (SELECT coalesce(data_date, now()) FROM osmq_data.map) - osmq.setting('edits.retention_days') * interval '1 day';

-- Returns the stored state of these objects. A relation without an area is located at its first stored member.
CREATE FUNCTION osmq_internal.list_versioned_states(node_ids bigint[], way_ids bigint[], relation_ids bigint[])
RETURNS TABLE (
    osm_type text, osm_id bigint, version integer, edited_at timestamptz, uid integer, tags jsonb, refs bigint[],
    geom geometry
)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT
        'node', node_id, n.version, n.edited_at, n.uid, coalesce(p.tags, '{}'), NULL::bigint[],
        osmq_internal.make_node_point(n.lon_e7, n.lat_e7)
    FROM osmq_data.nodes AS n
    LEFT JOIN osmq_data.points AS p USING (node_id)
    WHERE node_id = any(list_versioned_states.node_ids)
    UNION ALL
    SELECT 'way', way_id, version, edited_at, uid, tags, w.node_ids, coalesce(line, area) FROM osmq_data.ways AS w
    WHERE way_id = any(way_ids)
    UNION ALL
    SELECT
        'relation', relation_id, version, edited_at, uid, tags,
        array(
            SELECT osmq.object_key(m.member_type, m.member_id) FROM osmq_data.relation_members AS m
            WHERE m.relation_id = r.relation_id
            ORDER BY m.seq
        ),
        coalesce(area, (
            SELECT coalesce(osmq.anchor(coalesce(w.line, w.area)), p.geom)
            FROM osmq_data.relation_members AS m
            LEFT JOIN osmq_data.ways AS w ON m.member_type = 'way' AND m.member_id = w.way_id
            LEFT JOIN osmq_data.points AS p ON m.member_type = 'node' AND m.member_id = p.node_id
            WHERE m.relation_id = r.relation_id AND coalesce(w.line, w.area, p.geom) IS NOT NULL
            ORDER BY m.seq LIMIT 1
        ))
    FROM osmq_data.relations AS r
    WHERE relation_id = any(relation_ids);
END;

-- Returns a way's geometry just before as_of, from the history of its nodes.
CREATE FUNCTION osmq_internal.build_past_geometry(node_ids bigint[], tags jsonb, as_of timestamptz) RETURNS geometry
LANGUAGE sql STABLE STRICT PARALLEL SAFE
RETURN (
    SELECT CASE
        WHEN st_npoints(b.line) < 2 THEN NULL
        WHEN st_npoints(b.line) < 4 OR NOT st_isclosed(b.line) OR tags ?| '{highway,barrier,railway}' THEN b.line
        WHEN st_issimple(b.line) THEN st_makepolygon(b.line)
        ELSE b.line
    END
    FROM (
        SELECT st_makeline(coalesce(
            (
                SELECT osmq_internal.make_node_point(lon_e7, lat_e7) FROM osmq_data.nodes
                WHERE node_id = r.node_id AND edited_at < as_of
            ),
            (
                SELECT osmq_internal.make_node_point(lon_e7, lat_e7) FROM osmq_data.node_history
                WHERE node_id = r.node_id AND edited_at < as_of AND lon_e7 IS NOT NULL
                ORDER BY version DESC LIMIT 1
            )
        ) ORDER BY r.ordinal) AS line
        FROM unnest(node_ids) WITH ORDINALITY AS r (node_id, ordinal)
    ) AS b
);

-- Every version of every object in the history. A deletion has NULL for tags.
CREATE VIEW osmq_internal.object_versions AS
SELECT
    'node' AS osm_type, node_id AS osm_id, version, edited_at, uid,
    CASE WHEN lon_e7 IS NOT NULL THEN coalesce(tags, '{}') END AS tags, NULL::bigint[] AS refs,
    osmq_internal.make_node_point(lon_e7, lat_e7) AS geom
FROM osmq_data.node_history
UNION ALL
SELECT
    'node', node_id, version, edited_at, uid,
    coalesce((SELECT p.tags FROM osmq_data.points AS p WHERE p.node_id = n.node_id), '{}'), NULL,
    osmq_internal.make_node_point(lon_e7, lat_e7)
FROM osmq_data.nodes AS n
UNION ALL
SELECT 'way', way_id, version, edited_at, uid, tags, node_ids, NULL FROM osmq_data.way_history
UNION ALL
SELECT 'way', way_id, version, edited_at, uid, tags, node_ids, NULL FROM osmq_data.ways
UNION ALL
SELECT
    'relation', relation_id, version, edited_at, uid, tags, NULL,
    (SELECT osmq.anchor(coalesce(w.line, w.area)) FROM osmq_data.ways AS w WHERE w.way_id = h.first_way_id)
FROM osmq_data.relation_history AS h
UNION ALL
SELECT
    'relation', relation_id, version, edited_at, uid, tags, NULL,
    (SELECT osmq.anchor(s.geom) FROM osmq_internal.list_versioned_states('{}', '{}', ARRAY[r.relation_id]) AS s)
FROM osmq_data.relations AS r;
