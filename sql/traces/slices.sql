-- needs: measures

CALL osmq_internal.declare_setting(
    'traces.matcher', 0, 0, 2, 'The engine: 0 is osmq''s, 1 is pgMapMatch, 2 is osmq''s restricted to what the tags allow.'
);
CALL osmq_internal.declare_setting(
    'traces.anomaly_probability', 0.5, 0, 1, 'A slice is anomalous from this probability on.'
);
CALL osmq_internal.declare_setting(
    'traces.min_public_traces', 3, 1, 1000, 'Usage, totals and findings from fewer traces are shown only to the owner.'
);

-- Traces that are exports of one recording have the same recording_id, and count once. Sums use only the primary
-- export, which is the most complete one.
CREATE VIEW osmq_internal.trace_recordings AS
WITH RECURSIVE connected (trace_id, other_trace_id) AS (
    SELECT trace_id, other_trace_id FROM osmq_data.trace_duplicates
    UNION
    SELECT c.trace_id, d.other_trace_id
    FROM connected AS c
    INNER JOIN osmq_data.trace_duplicates AS d ON d.trace_id = c.other_trace_id
)

SELECT
    t.trace_id,
    least(t.trace_id, min(c.other_trace_id)) AS recording_id,
    row_number() OVER (
        PARTITION BY least(t.trace_id, min(c.other_trace_id)) ORDER BY t.started_at IS NULL, t.points DESC, t.trace_id ASC
    ) = 1 AS is_primary
FROM osmq_data.traces AS t
LEFT JOIN connected AS c USING (trace_id)
GROUP BY t.trace_id;

-- A label overrides the model while its slice has the same ways and the same causes of anomaly segments.
CREATE FUNCTION osmq_internal.compute_route_hash(way_ids bigint[], target_slice_id bigint) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN md5(way_ids::text || array(
    SELECT DISTINCT cause FROM osmq_data.trace_anomaly_segments
    WHERE slice_id = target_slice_id
    ORDER BY cause
)::text);

CREATE VIEW osmq_internal.trace_model_inputs AS
SELECT
    m.slice_id, m.features, m.open_share, m.outside_m, m.is_non_highway, m.slice_evidence, l.cause AS label,
    l.second_cause AS second_label
FROM osmq_data.trace_matches AS m
LEFT JOIN osmq_data.trace_labels AS l
    ON l.slice_id = m.slice_id AND l.route_hash = osmq_internal.compute_route_hash(m.way_ids, m.slice_id);

CREATE OR REPLACE VIEW osmq.traces AS
SELECT trace_id, name AS trace, track, mode, set_aside, points, started_at, loaded_at, source FROM osmq_data.traces;

CALL osmq_internal.comment_on_view(
    'osmq.traces', 'The loaded GPS traces. Personal data: for the owner only.',
    'trace_id', 'A hash of its points.',
    'trace', 'The name of its file, without suffixes.',
    'track', 'Its name or id within the file.',
    'mode', 'bike, foot or car.',
    'set_aside', 'Why it is not matched: virtual, planned, motorised, stationary, unordered or other (activity); else NULL.',
    'points', 'Points with a position, before cleaning.',
    'started_at', 'When it was recorded; NULL without dates.',
    'loaded_at', 'When it was loaded.',
    'source', 'The path of its file.'
);

CREATE OR REPLACE VIEW osmq.trace_slices AS
SELECT
    s.slice_id, t.name AS trace, s.seq, m.tl, m.ml, m.li, m.ad, m.ade, m.fd, m.dtw, m.alignment, e.error_indicator,
    v.anomaly_probability, v.cause <> 'ok' AS anomalous, v.cause, s.geom, v.second_cause, v.labelled, s.trace_id, t.mode
FROM osmq_data.trace_slices AS s
INNER JOIN osmq_data.traces AS t USING (trace_id)
LEFT JOIN osmq_data.trace_matches AS m USING (slice_id)
LEFT JOIN osmq_data.trace_error_indicators AS e USING (slice_id)
LEFT JOIN osmq_data.trace_predictions AS v USING (slice_id);

CALL osmq_internal.comment_on_view(
    'osmq.trace_slices', 'Traces in slices of about 1 km, and how well the map explains each. For the owner only.',
    'slice_id', 'The same in every database and after every rematch.',
    'trace', 'The name of its file, without suffixes.',
    'seq', 'Its index in the trace, from 0.',
    'tl', 'The length of the slice, in metres.',
    'ml', 'The length of the matched route. This and the other measures are NULL where nothing was matched.',
    'li', 'tl / ml.',
    'ad', 'Mean metres from the fixes to the route.',
    'ade', 'Mean metres from the fixes to the route''s segments, taken in order.',
    'fd', 'The discrete Fréchet distance, in metres.',
    'dtw', 'The dynamic time warping distance, in metres.',
    'alignment', 'Mean degrees between the bearings of slice and route.',
    'error_indicator', 'The Error Indicator, scaled over all slices in the database.',
    'anomaly_probability', 'The probability that the map, as tagged, cannot explain the slice.',
    'anomalous', 'True unless the cause is ok.',
    'cause', 'ok, or the cause of the anomaly, such as one_way or missing_segment.',
    'geom', 'The fixes, after cleaning.',
    'second_cause', 'Another cause in the same slice, or NULL.',
    'labelled', 'True where the causes are a label and not the model''s.',
    'trace_id', 'As in osmq.traces.',
    'mode', 'bike, foot or car.'
);

CREATE OR REPLACE VIEW osmq.trace_matches AS
SELECT slice_id, way_ids, geom FROM osmq_data.trace_matches;

CALL osmq_internal.comment_on_view(
    'osmq.trace_matches', 'The route that each slice was matched to. For the owner only.',
    'slice_id', 'As in osmq.trace_slices.',
    'way_ids', 'The OSM ways, in the order travelled.',
    'geom', 'The route, with a gap where the trace is off the network; NULL if all of it is.'
);

CREATE VIEW osmq_internal.slices_by_trace AS
SELECT trace_id, seq, slice_id, part, spikes, seconds, geom, osmq.length_m(geom) AS length_m FROM osmq_data.trace_slices;
