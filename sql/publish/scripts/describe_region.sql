-- The map opens on the largest part of the coverage, because a box around all parts of Fiji would span the globe.
-- Without a map, it opens on the features of the layers that need none.
SELECT
    m.sources,
    m.data_date,
    (SELECT max(r.started_at) FROM osmq_data.runs AS r) AS refreshed_at,
    (
        SELECT ARRAY[st_xmin(p.geom), st_ymin(p.geom), st_xmax(p.geom), st_ymax(p.geom)]
        FROM st_dump(coalesce(m.geom, st_expand(osmq_internal.compute_layer_extent(), 0.01))) AS p
        ORDER BY st_area(p.geom) DESC LIMIT 1
    ) AS bbox,
    current_database() AS database,
    (
        SELECT
            json_object_agg(l.legend, json_build_object(
                'title', l.title, 'field', l.field, 'is_ramp', l.is_ramp,
                'classes', array(
                    SELECT json_build_object('value', c.value, 'label', c.label, 'colour', c.color)
                    FROM osmq_internal.legend_classes AS c
                    WHERE c.legend = l.legend
                    ORDER BY c.seq
                )
            ))
        FROM osmq_internal.legends AS l
    ) AS legends,
    array(SELECT to_jsonb(l) - 'seq' FROM osmq_internal.map_layers AS l ORDER BY l.seq) AS map_layers
FROM (SELECT) AS single_row  -- noqa: ST11
LEFT JOIN osmq.coverage AS m ON TRUE;
