-- needs: network, slices

CALL osmq_internal.declare_kind(
    'missing_link', 'traces',
    'Traces leave the network here and join it again, so a path is probably missing or not connected.',
    'Look at the proposed line on imagery or on the spot. It is a GPS track: draw the way, do not copy it.'
);
CALL osmq_internal.declare_kind(
    'oneway_both_ways', 'traces',
    'Traces run against a one-way, so it may have an exemption that is not mapped, or none at all.',
    'Check the signs: people also break the rule. Then set oneway:bicycle=no, or correct oneway.'
);
CALL osmq_internal.declare_kind(
    'closed_way_in_use', 'traces',
    'Traces use a way that its tags close to them, so routers may send others the long way round.',
    'Check the signs: people also break the rule. Then correct the access tags, or highway=construction.'
);

-- Increases with the trace count, and for equal counts with the mean anomaly probability.
CREATE FUNCTION osmq_internal.compute_trace_confidence(traces bigint, probability float8) RETURNS real
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN 1 - 1 / (traces + probability);

CREATE FUNCTION osmq_internal.format_trace_count(traces bigint, mode text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN traces::text
|| CASE mode WHEN 'bike' THEN ' ride' WHEN 'foot' THEN ' walk' WHEN 'car' THEN ' drive' ELSE ' trace' END
|| CASE WHEN traces = 1 THEN '' ELSE 's' END;

CREATE VIEW osmq_internal.reportable_segments AS
SELECT
    x.cause, x.way_id, x.geom, x.near_end, x.is_along_way, s.slice_id, r.recording_id, t.mode, t.loaded_at, v.anomaly_probability,
    'open_area' IN (v.cause, coalesce(v.second_cause, '')) AS is_open_area
FROM osmq_data.trace_anomaly_segments AS x
INNER JOIN osmq_data.trace_predictions AS v USING (slice_id)
INNER JOIN osmq_data.trace_slices AS s USING (slice_id)
INNER JOIN osmq_data.traces AS t USING (trace_id)
INNER JOIN osmq_internal.trace_recordings AS r USING (trace_id)
-- The model's cause non_highway describes the slice's main segment, so another one can still be a missing link.
WHERE NOT x.is_non_highway AND (
    x.cause IN (v.cause, v.second_cause) OR x.cause = 'missing_segment' AND (
        'open_area' IN (v.cause, v.second_cause) OR 'non_highway' IN (v.cause, v.second_cause) AND NOT v.labelled
    )
);

CREATE VIEW osmq_internal.missing_links AS
WITH segments AS MATERIALIZED (
    SELECT *, osmq.anchor(geom) AS midpoint, osmq.length_m(geom) AS length_m
    FROM osmq_internal.reportable_segments
    WHERE cause = 'missing_segment'
),

clustered AS (
    SELECT
        *,
        format('place/%s,%s', round(st_y(midpoint)::numeric * 2000), round(st_x(midpoint)::numeric * 2000)) AS cell,
        st_clusterdbscan(osmq.in_metres(midpoint, round(st_y(midpoint))), 40, 1) OVER () AS link
    FROM segments
),

links AS (
    SELECT
        link,
        -- The subject comes from the earliest loaded trace, so that later traces do not change the finding's id.
        (array_agg(cell ORDER BY loaded_at, slice_id, cell))[1] AS subject,
        array_agg(DISTINCT cell) AS members,
        count(DISTINCT recording_id) AS traces,
        CASE WHEN count(DISTINCT mode) = 1 THEN min(mode) END AS mode,
        avg(anomaly_probability) AS probability,
        bool_and(is_open_area) AS is_open_area,
        bool_and(is_along_way) AS is_along_way,
        st_centroid(st_collect(midpoint)) AS centroid,
        percentile_cont(0.5) WITHIN GROUP (ORDER BY length_m) AS median_length_m
    FROM clustered
    GROUP BY link
),

-- The proposed line is the most central segment of typical length. A link needs three traces in an open area, and
-- beside a connected route, from which one receiver can drift.
proposals AS (
    SELECT DISTINCT ON (l.link) l.*, g.length_m, g.geom
    FROM links AS l
    INNER JOIN clustered AS g USING (link)
    WHERE NOT (l.is_open_area OR l.is_along_way) OR l.traces >= 3
    ORDER BY l.link, st_distance(g.midpoint::geography, l.centroid::geography) + abs(g.length_m - l.median_length_m) / 2, g.slice_id
),

-- The proposed line consists of one trace's fixes, so only the traces that follow all of it make it public.
support AS (
    SELECT p.link, count(DISTINCT g.recording_id) AS trace_count
    FROM proposals AS p
    INNER JOIN clustered AS g USING (link)
    WHERE st_covers(
        st_buffer(osmq.in_metres(g.geom, st_y(p.centroid)), 50), osmq.in_metres(p.geom, st_y(p.centroid))
    )
    GROUP BY p.link
)

SELECT
    p.subject, p.members, p.traces, p.mode, p.probability, p.is_open_area, p.length_m, p.geom,
    coalesce(s.trace_count, 0) < (SELECT osmq.setting('traces.min_public_traces')) AS is_private
FROM proposals AS p
LEFT JOIN support AS s USING (link);

-- Returns the key whose value lifts the restriction that a trace by mode violated. cause is one_way or no_access.
CREATE FUNCTION osmq_internal.get_restriction_key(tags jsonb, mode text, cause text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (
    SELECT
        CASE
            WHEN cause = 'no_access' THEN k.mode_key
            WHEN osmq.oneway(tags, mode) = osmq_internal.get_tagged_oneway(tags, mode)
                THEN CASE mode WHEN 'car' THEN 'oneway' ELSE 'oneway:' || k.mode_key END
            WHEN mode = 'car' AND tags ? ('motorcar' || k.suffix) THEN 'motorcar' || k.suffix
            ELSE k.mode_key || k.suffix
        END
    FROM (
        SELECT
            CASE mode WHEN 'bike' THEN 'bicycle' WHEN 'foot' THEN 'foot' ELSE 'motor_vehicle' END AS mode_key,
            CASE WHEN osmq.oneway(tags, mode) = 1 THEN ':backward' ELSE ':forward' END AS suffix
    ) AS k
);

-- Nearby ways with the same name and tag form one finding; unnamed ways must touch. Ways with too few traces form a
-- separate, private finding. A trace that starts or ends on the way does not count towards that threshold.
CREATE VIEW osmq_internal.violated_streets AS
WITH violations AS (
    SELECT
        x.*, w.tags, w.tags ->> 'name' AS name, coalesce(w.line, st_boundary(w.area)) AS line,
        osmq_internal.get_restriction_key(w.tags, x.mode, x.cause) AS tag_key
    FROM osmq_internal.reportable_segments AS x
    INNER JOIN osmq_data.ways AS w USING (way_id)
),

ways AS (
    SELECT
        way_id, tag_key, tags, name, line,
        count(DISTINCT recording_id) FILTER (WHERE NOT near_end) < (SELECT osmq.setting('traces.min_public_traces')) AS is_private
    FROM violations
    GROUP BY way_id, tag_key, tags, name, line
),

streets AS (
    SELECT
        *,
        st_clusterdbscan(line, CASE WHEN name IS NULL THEN 1e-7 ELSE 1e-3 END, 1)
            OVER (PARTITION BY tag_key, tags ->> tag_key, name, is_private) AS street
    FROM ways
)

SELECT
    k.cause, k.mode, s.tag_key, s.name, s.is_private,
    s.tags ->> s.tag_key AS current_value,
    min(s.way_id) AS way_id,
    array_agg(DISTINCT s.way_id) AS way_ids,
    count(DISTINCT k.recording_id) AS traces,
    avg(k.anomaly_probability) AS probability,
    st_linemerge(st_collectionextract(st_collect(DISTINCT s.line), 2)) AS geom
FROM streets AS s
INNER JOIN violations AS k USING (tag_key, way_id)
GROUP BY k.cause, k.mode, s.tag_key, s.name, s.is_private, s.tags ->> s.tag_key, s.street;

CREATE VIEW osmq_internal.traces_findings AS
SELECT
    'missing_link' AS kind, subject, NULL AS current_value, members, NULL AS osm_type, NULL::bigint AS osm_id,
    NULL AS name, NULL AS tag_key, NULL AS suggested_value,
    osmq_internal.compute_trace_confidence(traces, probability) AS confidence,
    format(
        '%s went about %s m here%s where the map has no connected way.',
        osmq_internal.format_trace_count(traces, mode), greatest(10, round(length_m / 10) * 10),
        CASE WHEN is_open_area THEN ', across open ground,' END
    ) AS reason,
    jsonb_build_object(
        'traces', traces, 'mode', mode, 'length_m', round(length_m), 'proposed_line', st_asgeojson(geom, 6)::jsonb
    ) AS evidence,
    geom AS shape,
    is_private
FROM osmq_internal.missing_links
UNION ALL
SELECT
    CASE b.cause WHEN 'one_way' THEN 'oneway_both_ways' ELSE 'closed_way_in_use' END AS kind,
    'way/' || b.way_id AS subject,
    b.current_value,
    array(SELECT 'way/' || ids.id FROM unnest(b.way_ids) AS ids (id)) AS members,
    'way' AS osm_type,
    b.way_id AS osm_id,
    b.name,
    b.tag_key,
    CASE WHEN b.tag_key LIKE 'oneway%' THEN 'no' WHEN b.cause = 'one_way' THEN 'yes' END AS suggested_value,
    osmq_internal.compute_trace_confidence(b.traces, b.probability) AS confidence,
    CASE b.cause
        WHEN 'one_way'
            THEN format(
                'Tagged one-way, but %s went against it%s.', osmq_internal.format_trace_count(b.traces, b.mode),
                ' and ' || nullif(allowed_usage.rides, 0) || ' with it'
            )
        ELSE format(
            'Closed to %s by its tags (%s), but %s used it.',
            CASE b.mode WHEN 'bike' THEN 'bicycles' WHEN 'foot' THEN 'walkers' ELSE 'cars' END,
            rules.tags, osmq_internal.format_trace_count(b.traces, b.mode)
        )
    END AS reason,
    jsonb_build_object('traces', b.traces, 'mode', b.mode, 'sound_rides', allowed_usage.rides) AS evidence,
    b.geom AS shape,
    b.is_private
FROM osmq_internal.violated_streets AS b
CROSS JOIN LATERAL (
    SELECT coalesce(max(u.rides), 0) AS rides
    FROM osmq_data.way_usage AS u
    INNER JOIN osmq_data.ways AS w USING (way_id)
    WHERE u.geom && b.geom AND u.way_id = any(b.way_ids) AND u.mode = b.mode AND (b.is_private OR NOT u.is_private)
        AND u.forward = (osmq.oneway(w.tags, b.mode) > 0)
) AS allowed_usage
CROSS JOIN LATERAL (
    SELECT string_agg(t.key || '=' || t.value, ', ' ORDER BY t.key) AS tags
    FROM osmq_data.ways AS w, jsonb_each_text(w.tags) AS t
    WHERE w.way_id = b.way_id AND t.key IN ('highway', 'access', 'vehicle', 'motorroad', 'motorcar', b.tag_key)
) AS rules;

-- Findings that were fixed without the suggested tag: the link is now mapped, or the restriction was removed.
CREATE VIEW osmq_internal.traces_fixed AS
SELECT f.finding_id
FROM osmq_data.findings AS f
WHERE f.stage = 'traces' AND CASE f.kind
    WHEN 'missing_link'
        THEN EXISTS (
            SELECT
            FROM osmq_data.trace_matches AS m
            INNER JOIN osmq_data.trace_predictions AS v USING (slice_id)
            WHERE
                m.geom && osmq.box_around(f.geom, 12) AND st_dwithin(m.geom::geography, f.geom::geography, 12)
                AND NOT v.labelled AND v.cause = 'ok'
        )
    ELSE NOT EXISTS (
        SELECT
        FROM unnest(f.members) AS m (member)
        INNER JOIN osmq_data.ways AS w ON w.way_id = split_part(m.member, '/', 2)::bigint
        WHERE CASE f.kind
            WHEN 'oneway_both_ways' THEN osmq.oneway(w.tags, f.evidence ->> 'mode') <> 0
            ELSE osmq_internal.is_closed_to(w.tags, f.evidence ->> 'mode')
        END
    )
END;
