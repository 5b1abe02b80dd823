CALL osmq_internal.declare_stage_style('traces', 'GPS traces', '#009e73');

CALL osmq_internal.declare_legend(
    'rides', 'Rides', 'rides', TRUE,
    '1', '1', '#7bccc4',
    '2', '2 to 7', '#2b9cbe',
    '8', '8 to 31', '#0858a0',
    '32', '32 or more', '#081d58'
);
CALL osmq_internal.declare_legend(
    'cause', 'Cause', 'cause', FALSE,
    'ok', 'The map explains it', '#56b4e9',
    'missing_segment', 'Missing way', '#d55e00',
    'one_way,no_access', 'Against the tags', '#e69f00',
    'competing_road,open_area', 'Parallel way, open area', '#cc79a7',
    'gps,matcher', 'GPS or matcher', '#222222',
    NULL, 'Outside the map, or no highway', '#b4b9bf'
);

CALL osmq_internal.declare_map_layer('rides', 'traces', 'usage', 'line');
CALL osmq_internal.declare_qgis_layer('trace_slices', 'cause', 54);
CALL osmq_internal.declare_qgis_layer('way_usage', 'rides', 53);

CALL osmq_internal.declare_label_queue('traces', 'Trace slices', 'slice', 'slice_id');

-- The slices whose anomaly probability is nearest to 0.5 come first.
CREATE FUNCTION osmq_internal.list_traces_label_queue(item_id bigint, max_rows integer) RETURNS SETOF jsonb
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET plan_cache_mode = force_custom_plan AS $$
BEGIN
    RETURN QUERY
    WITH queue AS (
        SELECT slice_id, abs(anomaly_probability - 0.5) AS margin FROM osmq.trace_slices
        WHERE anomaly_probability IS NOT NULL
            AND coalesce(slice_id = item_id, slice_id NOT IN (SELECT l.slice_id FROM osmq_data.trace_labels AS l))
        ORDER BY margin, slice_id
        LIMIT max_rows
    )

    SELECT to_jsonb(item) || jsonb_build_object('display', jsonb_build_object(
        'key', item.slice_id::text,
        'score', item.anomaly_probability,
        'title', format('%s, slice %s', item.trace, item.seq + 1),
        'predicted_label', item.cause,
        'bbox', item.bbox,
        'facts', ARRAY[
            ['Mode', item.mode],
            ['Trace length', round(item.tl) || ' m'],
            ['Match length', round(item.ml) || ' m'],
            ['Mean distance', round(item.ad) || ' m'],
            ['Fréchet distance', round(item.fd) || ' m']
        ],
        'shapes', jsonb_build_array(
            jsonb_build_object('geometry', item.matched, 'color', '#8fd0f5', 'width', 9, 'caption', 'The match'),
            jsonb_build_object('geometry', item.geometry, 'color', '#d55e00', 'width', 3, 'caption', 'The trace, from the dot'),
            jsonb_build_object('geometry', st_asgeojson(st_startpoint(s.geom), 6)::jsonb, 'color', '#d55e00', 'width', 7)
        )
    ))
    FROM queue
    INNER JOIN osmq.trace_slices AS s USING (slice_id)
    LEFT JOIN osmq.trace_matches AS m USING (slice_id)
    CROSS JOIN LATERAL (
        SELECT
            s.slice_id, s.trace, s.seq, s.mode, s.tl, s.ml, s.ad, s.fd, s.anomaly_probability, s.cause, s.second_cause,
            st_asgeojson(s.geom, 6)::jsonb AS geometry, st_asgeojson(m.geom, 6)::jsonb AS matched,
            ARRAY[st_xmin(s.geom), st_ymin(s.geom), st_xmax(s.geom), st_ymax(s.geom)] AS bbox
    ) AS item
    ORDER BY queue.margin, item.slice_id;
END
$$;

CREATE PROCEDURE osmq_internal.delete_traces_label(item_id bigint)
LANGUAGE sql AS $$
    DELETE FROM osmq_data.trace_labels WHERE slice_id = item_id;
    SELECT osmq_internal.mark_changed('traces.labels');
$$;
