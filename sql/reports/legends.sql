-- needs: credibility

CALL osmq_internal.declare_stage_style('reports', 'Crowd reports', '#222222');

CALL osmq_internal.declare_legend(
    'credibility', 'Report score', 'probability', TRUE,
    '0', 'Under 25%', '#b35806',
    '0.25', '25 to 50%', '#f1a340',
    '0.5', '50 to 75%', '#998ec3',
    '0.75', '75% or more', '#542788',
    NULL, 'Not scored', '#b4b9bf'
);

CALL osmq_internal.declare_legend(
    'urgency', 'Report urgency', 'urgency', TRUE,
    '0', 'Under 25%', '#b4b9bf',
    '0.25', '25 to 50%', '#f0c36b',
    '0.5', '50 to 75%', '#e08214',
    '0.75', '75% or more', '#8c2d04'
);

CALL osmq_internal.declare_map_layer('urgency', 'reports', 'reports', 'circle');
CALL osmq_internal.declare_map_layer('credibility', 'reports', 'reports', 'circle');
CALL osmq_internal.declare_qgis_layer('report_credibility', 'urgency', 70);
CALL osmq_internal.declare_qgis_layer('report_incidents', 'urgency', 69);

CALL osmq_internal.declare_label_queue('reports', 'Crowd reports', 'report', 'report_id');

-- Returns the items of the label queue for the reports with the `ids`, in that order.
CREATE FUNCTION osmq_internal.build_report_items(ids bigint[]) RETURNS SETOF jsonb
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET plan_cache_mode = force_custom_plan AS $$
BEGIN
    RETURN QUERY
    SELECT to_jsonb(r) || jsonb_build_object('display', jsonb_build_object(
        'key', r.deployment || ':' || r.source_id,
        'score', CASE WHEN r.priority >= 1 THEN r.urgency ELSE r.probability END,
        'title', coalesce(nullif(r.title, ''), r.description),
        'subtitle', concat_ws(
            ' · ', CASE WHEN r.priority >= 1 THEN 'Urgent: ' || r.urgency_reasons END,
            CASE WHEN i.report_count > 1 THEN i.report_count || ' reports' END,
            to_char(r.reported_at, 'FMDD Mon YYYY'), nullif(r.location, ''), nullif(r.category, '')
        ),
        'text', coalesce(nullif(r.description, ''), r.title),
        'label', CASE r.verdict WHEN TRUE THEN 'credible' WHEN FALSE THEN 'unreliable' END,
        'bbox', CASE WHEN r.lon IS NOT NULL THEN ARRAY[r.lon - 0.004, r.lat - 0.002, r.lon + 0.004, r.lat + 0.002] END,
        'facts', ARRAY[
            ['Urgency', round(100 * r.urgency) || '%' || coalesce(': ' || nullif(r.urgency_reasons, ''), '')],
            ['Incident', CASE WHEN i.report_count > 1 THEN format('%s reports; independent sources: %s', i.report_count, i.source_count) END],
            ['Other sources', (
                SELECT string_agg(left(coalesce(nullif(o.description, ''), o.title), 200), ' | ' ORDER BY o.report_id)
                FROM osmq_internal.scored_reports AS o
                WHERE o.report_id = any((i.other_origin_ids)[:3])
            )],
            ['Credibility', coalesce(round(100 * r.probability) || '%, ', '') || 'basis: ' || replace(r.basis, '_', ' ')],
            ['Why', nullif(r.reasons, '')],
            ['Position', CASE WHEN r.lon IS NULL THEN 'none' WHEN r.approximate THEN 'approximate' ELSE 'as sent' END],
            ['Report', r.deployment || ':' || r.source_id]
        ],
        'shapes', jsonb_build_array(
            jsonb_build_object('geometry', st_asgeojson(st_point(r.lon, r.lat))::jsonb, 'color', '#d55e00', 'width', 10)
        )
    ))
    FROM (
        SELECT
            report_id, deployment, source_id, title, description, location, category, reported_at, probability, basis,
            reasons, verdict, approximate, st_x(geom) AS lon, st_y(geom) AS lat, urgency, urgency_reasons,
            incident_id, priority
        FROM osmq_internal.scored_reports
        WHERE report_id = any(ids)
    ) AS r
    CROSS JOIN LATERAL (
        SELECT
            count(*) AS report_count, count(DISTINCT m.origin_id) AS source_count,
            array_remove(array_agg(DISTINCT m.origin_id), max(m.origin_id) FILTER (WHERE m.report_id = r.report_id)) AS other_origin_ids
        FROM osmq_data.report_incidents AS m
        WHERE m.incident_id = r.incident_id
    ) AS i
    ORDER BY array_position(ids, r.report_id);
END
$$;

CREATE FUNCTION osmq_internal.list_reports_label_queue(item_id bigint, max_rows integer) RETURNS SETOF jsonb
LANGUAGE sql STABLE
BEGIN ATOMIC
    WITH queue AS (
        SELECT report_id, ask_rank FROM osmq_internal.scored_reports
        WHERE item_id IS NULL AND verdict IS NULL AND ask_rank IS NOT NULL
        ORDER BY ask_rank, report_id
        LIMIT max_rows
    )

    SELECT i.item
    FROM (SELECT coalesce(array_agg(report_id ORDER BY ask_rank, report_id), ARRAY[item_id]) AS ids FROM queue) AS page
    CROSS JOIN LATERAL osmq_internal.build_report_items(page.ids) AS i (item);
END;

-- Returns the items of the unlabelled reports of highest priority, one per incident.
CREATE FUNCTION osmq_internal.list_reports_by_priority(max_rows integer) RETURNS TABLE (item jsonb)
LANGUAGE sql STABLE
BEGIN ATOMIC
    WITH candidates AS (
        SELECT report_id, incident_id, priority FROM osmq_data.report_scores AS s
        WHERE verdict IS NULL AND NOT EXISTS (
            SELECT 1 FROM osmq_data.report_labels AS l
            WHERE l.report_id = s.report_id
        )
        ORDER BY priority DESC NULLS LAST, report_id ASC
        LIMIT 20 * max_rows
    ),

    representatives AS (
        SELECT DISTINCT ON (incident_id) report_id, priority FROM candidates
        ORDER BY incident_id ASC, priority DESC, report_id ASC
    )

    SELECT i.item
    FROM (
        SELECT (array_agg(report_id ORDER BY priority DESC, report_id ASC))[1:max_rows] AS ids FROM representatives
    ) AS page
    CROSS JOIN LATERAL osmq_internal.build_report_items(page.ids) AS i (item);
END;

CREATE PROCEDURE osmq_internal.delete_reports_label(item_id bigint)
LANGUAGE sql AS $$
    DELETE FROM osmq_data.report_labels WHERE report_id = item_id;
    INSERT INTO osmq_data.report_changes (report_id, kind) VALUES (item_id, 'label');
    SELECT osmq_internal.mark_changed('reports.labels');
$$;
