-- Logs the history after `since` with one batch per day, which is what daily diffs would have logged.
CREATE TEMPORARY TABLE edited_days ON COMMIT DROP AS
WITH moves AS MATERIALIZED (
    SELECT v.osm_id AS node_id, v.edited_at, v.uid
    FROM osmq_internal.object_versions AS v
    INNER JOIN osmq_data.node_history AS p ON v.osm_id = p.node_id AND p.version = v.version - 1
    WHERE v.osm_type = 'node' AND v.edited_at > %(since)s AND v.geom <> osmq_internal.make_node_point(p.lon_e7, p.lat_e7)
),

way_nodes AS MATERIALIZED (
    SELECT way_id, edited_at, replaced_at, unnest(node_ids) AS node_id FROM osmq_internal.way_versions
    WHERE replaced_at > %(since)s
),

events AS (
    SELECT osm_type, osm_id, edited_at, uid, TRUE AS is_own_version FROM osmq_internal.object_versions
    WHERE
        edited_at > %(since)s
        AND (osm_type <> 'node' OR osm_id IN (
            SELECT node_id FROM osmq_data.points
            UNION ALL
            SELECT node_id FROM osmq_data.node_history WHERE tags IS NOT NULL
        ))
    UNION ALL
    SELECT 'way', w.way_id, m.edited_at, m.uid, FALSE
    FROM moves AS m
    INNER JOIN way_nodes AS w ON m.node_id = w.node_id AND m.edited_at > w.edited_at AND m.edited_at < w.replaced_at
)

SELECT DISTINCT ON (osm_type, osm_id, day)
    osm_type, osm_id, osmq_internal.truncate_to_day(edited_at) AS day, edited_at, uid
FROM events
ORDER BY osm_type ASC, osm_id ASC, day ASC, is_own_version DESC, edited_at DESC;

INSERT INTO osmq_data.edit_log (
    batch_id, osm_type, osm_id, edited_at, version, uid, old_edited_at, old_version, old_uid, old_tags, new_tags,
    old_refs, new_refs, old_geom, new_geom
)
WITH states AS MATERIALIZED (
    SELECT
        d.day::date - date '1970-01-01' AS batch_id, d.osm_type, d.osm_id, d.edited_at, n.version, d.uid,
        o.edited_at AS old_edited_at, o.version AS old_version, o.uid AS old_uid, o.tags AS old_tags,
        n.tags AS new_tags, o.refs AS old_refs, n.refs AS new_refs,
        coalesce(o.geom, osmq_internal.build_past_geometry(o.refs, o.tags, d.day)) AS old_geom,
        coalesce(n.geom, osmq_internal.build_past_geometry(n.refs, n.tags, d.day + interval '24 hours')) AS new_geom
    FROM pg_temp.edited_days AS d
    CROSS JOIN LATERAL (
        SELECT * FROM osmq_internal.object_versions AS v
        WHERE v.osm_type = d.osm_type AND v.osm_id = d.osm_id AND v.edited_at < d.day + interval '24 hours'
        ORDER BY v.version DESC LIMIT 1
    ) AS n
    LEFT JOIN LATERAL (
        SELECT * FROM osmq_internal.object_versions AS v
        WHERE v.osm_type = d.osm_type AND v.osm_id = d.osm_id AND v.edited_at < d.day
        ORDER BY v.version DESC LIMIT 1
    ) AS o ON TRUE
)

SELECT * FROM states
WHERE
    (osm_type <> 'node' OR old_tags <> '{}' OR new_tags <> '{}')
    AND coalesce(old_geom, new_geom) IS NOT NULL
    AND (old_tags IS DISTINCT FROM new_tags OR osm_type <> 'relation' AND old_geom IS DISTINCT FROM new_geom)
ORDER BY batch_id, osm_type, osm_id;

DROP TABLE pg_temp.edited_days;
ANALYZE osmq_data.edit_log;
