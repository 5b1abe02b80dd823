-- Each edit of the selected findings, with its object's current value. An object is complete if the map holds it, its
-- version and all of its nodes or members, and the version of each node.
SELECT
    f.finding_id, e.osm_type, e.osm_id, e.key, e.old_value, e.new_value,
    osmq_internal.get_object_tags(e.osm_type, e.osm_id) ->> e.key AS current_value,
    e.osm_id > 0 AND osmq_internal.get_object_version(e.osm_type, e.osm_id) IS NOT NULL AND NOT EXISTS (
        SELECT FROM osmq_data.ways AS w
        CROSS JOIN LATERAL unnest(w.node_ids) AS r (node_id)
        LEFT JOIN osmq_data.nodes AS n ON n.node_id = r.node_id
        WHERE e.osm_type = 'way' AND w.way_id = e.osm_id AND (w.flaw = 'clipped' OR n.version IS NULL)
    ) AND NOT EXISTS (
        SELECT FROM osmq_data.relation_members AS m
        WHERE
            e.osm_type = 'relation' AND m.relation_id = e.osm_id
            AND osmq_internal.get_object_version(m.member_type, m.member_id) IS NULL
    ) AS is_complete,
    -- The filter must not hide a confirmed finding that contradicts this one.
    exists(
        SELECT FROM osmq_data.findings AS near
        INNER JOIN osmq_internal.reviewed_findings AS other USING (finding_id)
        CROSS JOIN LATERAL osmq_internal.unnest_edits(other.edits) AS o
        WHERE
            near.members && (f.members || (e.osm_type || '/' || e.osm_id)) AND other.status = 'confirmed'
            AND (o.osm_type, o.osm_id, o.key) = (e.osm_type, e.osm_id, e.key) AND o.new_value IS DISTINCT FROM e.new_value
    ) AS is_conflicting
FROM
    osmq_internal.selected_findings(
        %(kinds)s, %(statuses)s, %(stage)s, %(since)s, %(until)s, %(min_confidence)s, %(area)s, %(search)s
    ) AS f
LEFT JOIN osmq.finding_edits AS e USING (finding_id)
ORDER BY f.finding_id;
