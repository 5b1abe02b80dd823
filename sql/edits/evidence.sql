-- needs: context

-- Compares what the road-type, consistency and routing stages report before and after each of the edits. An edit
-- either caused a finding, which is preferred, or resolved one. A tag finding belongs to the value that it questions.
-- A routing finding belongs to the edits at its site if it was opened or closed since this stage last ran.
CREATE FUNCTION osmq_internal.list_edit_effects(edit_ids bigint[])
RETURNS TABLE (edit_id bigint, effect text, finding_reason text)
LANGUAGE sql STABLE
BEGIN ATOMIC
    WITH edits AS MATERIALIZED (
        SELECT edit_id, osm_type, osm_id, old_tags, new_tags, old_refs, new_refs, old_geom FROM osmq_data.edit_log
        WHERE edit_id = any(edit_ids) AND old_tags IS NOT NULL
    ),

    tag_effects AS (
        SELECT
            e.edit_id, f.confidence, f.reason,
            CASE
                WHEN f.state = 'fixed' THEN 'resolved'
                WHEN c.new_value IS NOT DISTINCT FROM e.old_tags ->> c.key THEN 'old_value_proposed'
                ELSE 'value_questioned'
            END AS effect
        FROM edits AS e
        INNER JOIN osmq_data.findings AS f ON f.members @> ARRAY[e.osm_type || '/' || e.osm_id]
        CROSS JOIN LATERAL (
            SELECT p.key, p.old_value, p.new_value FROM osmq_internal.unnest_edits(f.edits) AS p
            WHERE p.osm_type = e.osm_type AND p.osm_id = e.osm_id
            UNION ALL
            SELECT f.tag_key, f.current_value, '' AS new_value
            WHERE f.edits = '[]'
        ) AS c
        WHERE
            e.old_tags <> e.new_tags AND f.stage IN ('roadtype', 'consistency')
            AND e.old_tags -> c.key IS DISTINCT FROM e.new_tags -> c.key
            AND CASE f.state
                WHEN 'open' THEN c.old_value IS NOT DISTINCT FROM e.new_tags ->> c.key
                WHEN 'fixed' THEN c.old_value IS NOT DISTINCT FROM e.old_tags ->> c.key
            END
    ),

    routing_effects AS (
        SELECT e.edit_id, f.confidence, f.reason, CASE f.state WHEN 'open' THEN 'routing_fault' ELSE 'resolved' END AS effect
        FROM osmq_data.findings AS f
        INNER JOIN osmq_data.edit_log AS e ON st_dwithin(e.old_geom, f.shape, 1e-6)
        WHERE
            f.stage = 'routing'
            AND CASE f.state WHEN 'open' THEN f.first_seen WHEN 'fixed' THEN f.closed_at END
            > (SELECT s.finished_at FROM osmq_data.stage_states AS s WHERE s.stage = 'edits')
            AND e.edit_id IN (SELECT x.edit_id FROM edits AS x) AND e.osm_type = 'way'
            AND CASE WHEN osmq_internal.is_network_way(e.old_tags) THEN
                (osmq_internal.filter_routing_tags(e.old_tags), e.old_refs)
                IS DISTINCT FROM (osmq_internal.filter_routing_tags(e.new_tags), e.new_refs)
            END
    )

    SELECT DISTINCT ON (edit_id) edit_id, effect, reason
    FROM (
        SELECT * FROM tag_effects
        UNION ALL
        SELECT * FROM routing_effects
    ) AS effects
    ORDER BY
        edit_id ASC, array_position('{old_value_proposed,routing_fault,value_questioned}', effect) ASC, confidence DESC, reason ASC;
END;
