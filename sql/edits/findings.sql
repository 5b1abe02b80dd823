-- needs: context, routes

CALL osmq_internal.declare_setting(
    'edits.min_probability', 0.026, 0, 1, 'An edit becomes a finding at this probability of being harmful.'
);

CALL osmq_internal.declare_kind(
    'suspicious_edit', 'edits',
    'A recent edit made the map less plausible. Most such edits are accidents, and some are correct.',
    'Compare the old and the new state, and read the changeset. If in doubt, ask its author in a changeset comment. '
    'To restore geometry or a deleted object, use JOSM''s reverter plugin.'
);

CREATE FUNCTION osmq_internal.get_edit_action(edit osmq_data.edit_log) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN edit.old_tags IS NULL THEN 'create' WHEN edit.new_tags IS NULL THEN 'delete' ELSE 'modify' END;

-- Returns true once the questioned aspect of the edit is no longer on the map.
CREATE FUNCTION osmq_internal.is_edit_undone(edit osmq_data.edit_log, aspect text, tag_key text, route_id bigint)
RETURNS boolean
LANGUAGE sql STABLE SECURITY DEFINER
RETURN (
    SELECT CASE
        WHEN aspect = 'route'
            THEN osmq_internal.count_loose_route_ends(route_id, 9223372036854775807)
                < osmq_internal.count_loose_route_ends(route_id, edit.batch_id)
        -- Only a later batch can have added a replacement.
        WHEN aspect = 'deletion' THEN l.new_tags IS NOT NULL OR (
            osmq_internal.compute_lost_fraction(edit.old_tags, edit.old_geom, 9223372036854775807, 0) < 0.3
            AND osmq_internal.compute_lost_fraction(edit.old_tags, edit.old_geom, edit.batch_id, 0) >= 0.3
        )
        WHEN l.edit_id IS NULL THEN FALSE
        WHEN l.new_tags IS NULL THEN TRUE
        WHEN aspect = 'creation' THEN l.new_tags -> 'name' IS DISTINCT FROM edit.new_tags -> 'name'
        WHEN aspect = 'tags' THEN l.new_tags -> tag_key IS DISTINCT FROM edit.new_tags -> tag_key
        WHEN osmq_internal.is_order_reversed(edit.old_refs, edit.new_refs)
            THEN osmq_internal.is_order_reversed(edit.new_refs, l.new_refs)
                OR osmq.oneway(l.new_tags) <> osmq.oneway(edit.new_tags)
        ELSE st_dimension(edit.new_geom) < st_dimension(l.new_geom)
            OR osmq_internal.compute_displacement_m(edit.old_geom, l.new_geom)
            < osmq_internal.compute_displacement_m(edit.old_geom, edit.new_geom) / 2
    END IS TRUE
    FROM (VALUES (1)) AS one (n)
    LEFT JOIN (  -- noqa: ST05
        SELECT * FROM osmq_data.edit_log
        WHERE osm_id = edit.osm_id AND osm_type = edit.osm_type AND batch_id + 0 > edit.batch_id
        ORDER BY batch_id + 0 DESC LIMIT 1
    ) AS l ON TRUE
);

CREATE OR REPLACE VIEW osmq.edits AS
SELECT
    edit_id,
    e.osm_type,
    e.osm_id,
    e.version,
    e.edited_at,
    osmq_internal.get_edit_action(e) AS action,
    e.old_tags,
    e.new_tags,
    s.error_probability,
    s.reason,
    osmq.anchor(coalesce(e.new_geom, e.old_geom))::GEOMETRY (POINT, 4326) AS geom,
    st_asgeojson(e.old_geom, 7)::jsonb AS old_geometry,
    st_asgeojson(e.new_geom, 7)::jsonb AS new_geometry,
    osmq_internal.is_edit_undone(e, s.aspect, s.tag_key, s.route_id) AS is_undone,
    osmq.osm_url(e.osm_type, e.osm_id) || '/history' AS url,
    p.changeset_id,
    'https://www.openstreetmap.org/changeset/' || p.changeset_id AS changeset_url,
    'https://osmcha.org/changesets/' || p.changeset_id AS osmcha_url
FROM osmq_data.edit_log AS e
LEFT JOIN osmq_data.edit_scores AS s USING (edit_id)
CROSS JOIN LATERAL (  -- noqa: ST05
    SELECT CASE WHEN (SELECT osmq_internal.can_read_private_data()) THEN e.changeset_id END AS changeset_id
) AS p;

CALL osmq_internal.comment_on_view(
    'osmq.edits', 'Recent changes: one row per object and diff, reloaded extract or day of a history file.',
    'edit_id', 'Increases in the order of loading.',
    'osm_type', 'node, way or relation.',
    'osm_id', 'The object. A moved node without tags appears as a change to its ways.',
    'version', 'Its version afterwards.',
    'edited_at', 'When it was edited; the date of the data if the edit has no timestamp.',
    'action', 'create, modify or delete.',
    'old_tags', 'The tags before; NULL for a creation.',
    'new_tags', 'The tags afterwards; NULL for a deletion.',
    'error_probability', 'The probability that the edit is harmful; NULL until the next refresh.',
    'reason', 'What changed, and the evidence.',
    'geom', 'A point on the object.',
    'old_geometry', 'The geometry before, as GeoJSON.',
    'new_geometry', 'The geometry afterwards, as GeoJSON.',
    'is_undone', 'Whether a later edit reverted or replaced the change.',
    'url', 'The object''s history on osm.org.',
    'changeset_id', 'The changeset, if the diff has it. Only the owner sees it.',
    'changeset_url', 'The changeset on osm.org. Only the owner sees it.',
    'osmcha_url', 'The changeset in OSMCha. Only the owner sees it.'
);
CALL osmq_internal.grant_analyst_select('osmq.edits');

-- The edits above the threshold. Those of one batch and author that change the same thing within about 200 m form a
-- group, whose main edit is the most probable one.
CREATE VIEW osmq_internal.suspicious_edits AS
SELECT
    *,
    first_value(edit_id) OVER (
        PARTITION BY batch_id, uid, aspect, tag_key, cluster_index ORDER BY error_probability DESC, edit_id ASC
    ) AS main_edit_id
FROM (
    SELECT
        e.*, s.error_probability, s.aspect, s.tag_key, s.reason, osmq_internal.get_edit_action(e) AS action,
        osmq_internal.is_edit_undone(e, s.aspect, s.tag_key, s.route_id) AS is_undone,
        st_clusterdbscan(st_envelope(coalesce(e.old_geom, e.new_geom)), 0.002, 1)
            OVER (PARTITION BY e.batch_id, e.uid, s.aspect, s.tag_key ORDER BY edit_id) AS cluster_index
    FROM osmq_data.edit_scores AS s
    INNER JOIN osmq_data.edit_log AS e USING (edit_id)
    WHERE s.error_probability >= (SELECT osmq.setting('edits.min_probability')::real)
) AS clustered;

CREATE VIEW osmq_internal.edits_findings AS
WITH suspicious AS MATERIALIZED (SELECT * FROM osmq_internal.suspicious_edits),

groups AS (
    SELECT
        main_edit_id,
        array_agg(osm_type || '/' || osm_id ORDER BY edit_id) AS members,
        array_agg(edit_id ORDER BY edit_id) AS edit_ids,
        max(osmq_internal.estimate_impact(coalesce(old_tags, new_tags))) AS impact
    FROM suspicious
    WHERE NOT is_undone
    GROUP BY main_edit_id
),

restoring AS (
    SELECT
        s.main_edit_id,
        jsonb_agg(osmq_internal.build_edit(s.osm_type, s.osm_id, d.key, d.new_value, d.old_value) ORDER BY s.edit_id, d.key_rank, d.key)
            AS edits
    FROM suspicious AS s, osmq_internal.list_tag_changes(s.old_tags, s.new_tags) AS d
    WHERE
        s.aspect = 'tags' AND NOT s.is_undone
        AND osmq_internal.get_object_tags(s.osm_type, s.osm_id) ->> d.key IS NOT DISTINCT FROM d.new_value
    GROUP BY s.main_edit_id
)

SELECT
    'suspicious_edit' AS kind,
    format('%s/%s#%s', m.osm_type, m.osm_id, concat_ws('-', m.aspect, m.version, (m.edited_at AT TIME ZONE 'UTC')::date - date '1970-01-01'))
        AS subject,
    g.members,
    m.error_probability AS confidence,
    m.reason || CASE
        WHEN g.members <> ARRAY[m.osm_type || '/' || m.osm_id] AND cardinality(g.members) > 1
            THEN format(' %s nearby objects were edited in this way.', cardinality(g.members))
        ELSE ''
    END AS reason,
    jsonb_build_object(
        'action', m.action, 'aspect', m.aspect, 'edited_at', m.edited_at, 'version', m.version, 'edit_ids', g.edit_ids,
        'old_tags', m.old_tags, 'new_tags', m.new_tags,
        'old_geometry', st_asgeojson(st_simplify(m.old_geom, st_npoints(m.old_geom) / 2e7, TRUE), 7)::jsonb,
        'new_geometry', st_asgeojson(st_simplify(m.new_geom, st_npoints(m.new_geom) / 2e7, TRUE), 7)::jsonb
    ) AS evidence,
    coalesce(m.new_geom, m.old_geom) AS shape,
    m.osm_type,
    m.osm_id,
    coalesce(m.old_tags ->> 'name', m.new_tags ->> 'name') AS name,
    m.tag_key,
    -- Without a key, the value distinguishes this edit from later ones, so that its review does not apply to them.
    CASE WHEN m.tag_key IS NULL THEN format('%s of %s', m.aspect, (m.edited_at AT TIME ZONE 'UTC')::date) ELSE m.new_tags ->> m.tag_key END
        AS current_value,
    m.old_tags ->> m.tag_key AS suggested_value,
    coalesce(r.edits, '[]') AS edits,
    g.impact,
    '' AS pattern
FROM groups AS g
INNER JOIN suspicious AS m ON g.main_edit_id = m.edit_id
LEFT JOIN restoring AS r ON g.main_edit_id = r.main_edit_id;

CREATE VIEW osmq_internal.edits_fixed AS
SELECT f.finding_id FROM osmq_data.findings AS f
WHERE
    f.stage = 'edits' AND f.state <> 'fixed' AND (
        SELECT bool_and(osmq_internal.is_edit_undone(e, s.aspect, s.tag_key, s.route_id))
        FROM osmq_data.edit_log AS e
        INNER JOIN osmq_data.edit_scores AS s USING (edit_id)
        WHERE edit_id = any(array(SELECT jsonb_array_elements_text(f.evidence -> 'edit_ids')::bigint))
    );
