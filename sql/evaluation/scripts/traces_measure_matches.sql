-- Returns the measures between slice_ids and lines, with the Error Indicator scaled over them.
WITH measures AS MATERIALIZED (
    SELECT r.slice_id, m.*
    FROM unnest(%(slice_ids)s::bigint[], %(lines)s::text[]::geometry[]) AS r (slice_id, line)
    INNER JOIN osmq_data.trace_slices AS s USING (slice_id)
    CROSS JOIN osmq.line_measures(s.geom, st_setsrid(r.line, 4326)) AS m
),

arrays AS (
    SELECT
        array_agg(slice_id) AS ids, array_agg(li) AS li, array_agg(ade) AS ade, array_agg(alignment) AS alignment,
        array_agg(dtw) AS dtw, array_agg(fd) AS fd
    FROM measures
)

SELECT m.*, e.error_indicator
FROM arrays AS a
CROSS JOIN osmq.error_indicators(a.ids, a.li, a.ade, a.alignment, a.dtw, a.fd) AS e
INNER JOIN measures AS m ON m.slice_id = e.id;
