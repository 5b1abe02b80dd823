-- Logs the differences between pg_temp.log_old_states and the map. An edit without a timestamp of its own, such as a
-- deletion in a public diff, is dated `undated_at`, or omitted if that is NULL.
ANALYZE pg_temp.log_old_states;
ANALYZE pg_temp.changed_objects;
CREATE INDEX ON pg_temp.changed_objects (osm_id);

CREATE TEMPORARY TABLE log_new_states ON COMMIT DROP AS
SELECT s.* FROM pg_temp.log_objects AS a, osmq_internal.list_versioned_states(a.node_ids, a.way_ids, a.relation_ids) AS s;

INSERT INTO osmq_data.edit_log (
    batch_id, osm_type, osm_id, edited_at, version, uid, changeset_id, old_edited_at, old_version, old_uid, old_tags,
    new_tags, old_refs, new_refs, old_geom, new_geom
)
SELECT
    (SELECT coalesce(max(batch_id), 0) + 1 FROM osmq_data.edit_log), d.osm_type, d.osm_id,
    coalesce(a.edited_at, %(undated_at)s), coalesce(d.version, a.version, d.old_version),
    a.uid,
    -- A changeset would identify an erased contributor.
    CASE WHEN a.uid IS NOT NULL THEN a.changeset_id END,
    d.old_edited_at, d.old_version, d.old_uid, d.old_tags, d.new_tags, d.old_refs, d.new_refs, d.old_geom, d.new_geom
FROM (
    SELECT
        osm_type, osm_id, n.version, n.edited_at, n.uid, o.edited_at AS old_edited_at, o.version AS old_version,
        o.uid AS old_uid, o.tags AS old_tags, n.tags AS new_tags, o.refs AS old_refs, n.refs AS new_refs,
        o.geom AS old_geom, n.geom AS new_geom
    FROM pg_temp.log_old_states AS o
    FULL JOIN pg_temp.log_new_states AS n USING (osm_type, osm_id)
    WHERE
        (osm_type <> 'node' OR o.tags <> '{}' OR n.tags <> '{}')
        AND coalesce(o.geom, n.geom) IS NOT NULL
        AND (
            (o.tags, o.refs) IS DISTINCT FROM (n.tags, n.refs)
            -- A relation's outline changes with its ways, which have their own rows.
            OR CASE osm_type
                WHEN 'relation' THEN st_dimension(o.geom) <> st_dimension(n.geom)
                ELSE o.geom IS DISTINCT FROM n.geom
            END
        )
        -- An object beyond one extract's outline was neither deleted nor created.
        AND (n.tags IS NOT NULL OR %(old_coverage)s::geometry IS NULL OR osmq.is_covered(osmq.anchor(o.geom)))
        AND (o.tags IS NOT NULL OR st_intersects(%(old_coverage)s::geometry, n.geom) IS NOT FALSE)
) AS d
-- The author is that of the object's new version, or else of the last node that changed.
LEFT JOIN LATERAL (  -- noqa: ST05
    SELECT v.*
    FROM (
        SELECT 1 AS precedence, c.version, c.edited_at, c.uid, c.changeset_id FROM pg_temp.changed_objects AS c
        WHERE c.osm_type = d.osm_type AND c.osm_id = d.osm_id AND c.version > coalesce(d.old_version, 0)
        UNION ALL
        SELECT 2, d.version, d.edited_at, d.uid, NULL
        WHERE d.version > coalesce(d.old_version, 0)
        UNION ALL
        SELECT 3, NULL, n.edited_at, n.uid, c.changeset_id
        FROM osmq_data.nodes AS n
        LEFT JOIN pg_temp.changed_objects AS c ON c.osm_type = 'node' AND n.node_id = c.osm_id
        WHERE
            d.osm_type = 'way' AND d.version = d.old_version AND n.node_id = any(d.new_refs)
            AND n.edited_at > d.old_edited_at AND (c.osm_id IS NOT NULL OR %(old_coverage)s::geometry IS NOT NULL)
    ) AS v
    ORDER BY v.precedence ASC, v.edited_at DESC
    LIMIT 1
) AS a ON TRUE
WHERE coalesce(a.edited_at, %(undated_at)s) > (SELECT osmq_internal.get_edit_retention_start())
ORDER BY d.osm_type, d.osm_id;

DROP TABLE pg_temp.log_objects, pg_temp.log_old_states, pg_temp.log_new_states;
