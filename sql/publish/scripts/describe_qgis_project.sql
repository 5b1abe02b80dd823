-- The initial extent of a QGIS project, and the filter as a SQL condition on the findings' views.
SELECT
    (
        SELECT ARRAY[st_xmin(b.box), st_ymin(b.box), st_xmax(b.box), st_ymax(b.box)]
        FROM osmq_data.map AS m, st_dump(coalesce(%(area)s::geometry, m.coverage)) AS part,
            st_transform(st_envelope(part.geom), 3857) AS b (box)
        ORDER BY st_area(b.box) DESC LIMIT 1
    ) AS bbox,
    concat_ws(
        ' AND ',
        'kind = ANY(' || quote_literal(%(kinds)s::text[]) || ')',
        'status = ANY(' || quote_literal(%(statuses)s::text[]) || ')',
        'stage = ' || quote_literal(%(stage)s::text),
        'first_seen >= ' || quote_literal(%(since)s::timestamptz),
        'first_seen < ' || quote_literal(%(until)s::timestamptz),
        'confidence >= ' || quote_literal(%(min_confidence)s::real),
        'st_intersects(geom, ' || quote_literal(st_asewkt(%(area)s::geometry, 7)) || '::geometry)'
    ) AS finding_condition;
