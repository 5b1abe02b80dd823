-- needs: traces/findings
-- noqa: disable=ST05

CALL osmq_internal.declare_kind(
    'unconnected_junction', 'routing',
    'Two ways nearly meet, or cross on one level, without a shared node, so no route passes from one to the other.',
    'Check on imagery that they meet, and join them. If they do not, map what separates them: a barrier, a bridge, '
    || 'a layer, or noexit=yes on the end.'
);
CALL osmq_internal.declare_kind(
    'routing_island', 'routing',
    'Public ways are not connected to the network around them, so no route starts or ends on them.',
    'Look for the missing way, first at the proposed line. Otherwise check the access tags and barriers around them.'
);
CALL osmq_internal.declare_kind(
    'oneway_trap', 'routing',
    'Ways can be entered but not left, or left but not entered.',
    'Check the signs. Correct oneway, reverse the way, or draw the missing exit. Tag a garage''s entrance '
    || 'amenity=parking_entrance.'
);
CALL osmq_internal.declare_setting(
    'routing.min_confidence', 0.4, 0, 1, 'The confidence from which a routing fault is reported.'
);

CREATE FUNCTION osmq_internal.format_distance(meters real) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN meters < 9.95 THEN round(meters::numeric, 1) || ' m'
    WHEN meters < 100 THEN round(meters::numeric) || ' m'
    WHEN meters < 995 THEN round(meters::numeric, -1) || ' m'
    ELSE round(meters::numeric / 1000, 1) || ' km'
END;

-- Returns a way's name, or else its type and id.
CREATE FUNCTION osmq_internal.describe_way(way_id bigint, tags jsonb) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN tags ->> 'area' = 'yes' THEN 'the area ' ELSE '' END || coalesce(tags ->> 'name', tags ->> 'ref', 'way ' || way_id::text || coalesce(' (' || (tags ->> 'highway') || ')', ''));

-- Per fault, the traces that pass through its gap, and those that reach both of its sides by the detour. A count that is
-- too low to be public is NULL, since the finding is public.
CREATE VIEW osmq_internal.routing_trace_counts AS
WITH visits AS (
    SELECT
        f.subject, r.recording_id,
        bool_or(f.way_id = any(m.way_ids)) AND bool_or(f.other_way_id = any(m.way_ids)) AS has_both_sides,
        bool_or(f.detour_m > 100) AS has_long_detour,
        bool_or(EXISTS (
            SELECT FROM osmq_data.trace_anomaly_segments AS x
            WHERE x.slice_id = m.slice_id AND x.cause = 'missing_segment' AND st_dwithin(x.geom::geography, f.gap::geography, 15)
        )) AS has_left_network
    FROM osmq_data.routing_faults AS f
    INNER JOIN osmq_data.trace_matches AS m ON m.geom && osmq.box_around(f.gap, 20)
    INNER JOIN osmq_data.trace_slices USING (slice_id)
    INNER JOIN osmq_internal.trace_recordings AS r USING (trace_id)
    WHERE f.fault_type <> 'trap' AND f.way_id <> f.other_way_id AND st_intersects(m.geom, osmq.box_around(f.gap, 20))
    GROUP BY f.subject, r.recording_id
),

counts AS (
    SELECT
        subject,
        count(*) FILTER (WHERE has_left_network) AS gap_count,
        count(*) FILTER (WHERE has_long_detour AND NOT has_left_network) AS detour_count
    FROM visits
    WHERE has_both_sides
    GROUP BY subject
)

SELECT
    c.subject,
    CASE WHEN c.gap_count >= s.min_count THEN c.gap_count END AS trace_count,
    CASE WHEN c.gap_count < s.min_count AND c.detour_count >= s.min_count THEN c.detour_count END AS detour_trace_count
FROM counts AS c, osmq.setting('traces.min_public_traces') AS s (min_count);

-- Traces through the gap multiply a fault's odds by 20, and traces on the detour divide them by 4.
CREATE VIEW osmq_internal.reported_routing_faults AS
WITH counts AS MATERIALIZED (SELECT * FROM osmq_internal.routing_trace_counts)

SELECT f.*, c.trace_count, c.detour_trace_count, p.confidence
FROM osmq_data.routing_faults AS f
INNER JOIN osmq_data.routing_scores AS s USING (subject)
LEFT JOIN counts AS c USING (subject)
CROSS JOIN LATERAL (
    SELECT s.probability * CASE WHEN c.trace_count > 0 THEN 20 WHEN c.detour_trace_count > 0 THEN 0.25 ELSE 1 END AS weight
) AS w
CROSS JOIN LATERAL (SELECT (w.weight / (w.weight + 1 - s.probability))::real AS confidence) AS p
WHERE p.confidence >= (SELECT osmq.setting('routing.min_confidence'));

-- The junctions around one island, or between the same two ways, are one finding: that of the likeliest. So are a
-- way's crossings with motorways and trunk roads, which usually lack a bridge or tunnel rather than a node.
CREATE VIEW osmq_internal.grouped_routing_faults AS
SELECT DISTINCT ON (g.group_key) f.*, s.lacks_bridge, count(*) OVER (PARTITION BY g.group_key) AS site_count
FROM osmq_internal.reported_routing_faults AS f
CROSS JOIN LATERAL (
    SELECT
        f.fault_type = 'crossing' AND bool_or(w.highway IN ('motorway', 'trunk')) AS lacks_bridge,
        (array_agg(w.way_id ORDER BY w.highway IN ('motorway', 'trunk'), w.way_id))[1] AS minor_way_id
    FROM osmq_data.ways AS w
    WHERE w.way_id IN (f.way_id, f.other_way_id)
) AS s
CROSS JOIN LATERAL (
    SELECT
        CASE
            WHEN s.lacks_bridge THEN 'bridge ' || s.minor_way_id
            WHEN f.problem = 'island' THEN 'island ' || f.cut_off_way_ids::text
            WHEN f.fault_type = 'trap' THEN f.subject
            ELSE least(f.way_id, f.other_way_id) || ' ' || greatest(f.way_id, f.other_way_id)
        END AS group_key
) AS g
ORDER BY g.group_key ASC, f.confidence DESC, f.subject ASC;

CREATE VIEW osmq_internal.routing_findings AS
SELECT
    k.kind,
    f.subject,
    array(
        SELECT DISTINCT 'way/' || m.way_id AS member
        FROM unnest(CASE f.fault_type WHEN 'island' THEN f.cut_off_way_ids ELSE ARRAY[f.way_id, f.other_way_id] END) AS m (way_id)
        ORDER BY member
    ) AS members,
    'way' AS osm_type,
    f.way_id AS osm_id,
    w.tags ->> 'name' AS name,
    e.tag_key,
    w.tags ->> e.tag_key AS current_value,
    e.suggested_value,
    f.confidence,
    CASE WHEN f.lacks_bridge THEN least(f.impact, 0.2) ELSE f.impact END AS impact,
    f.fault_type || ' ' || f.modes[1] AS pattern,
    concat_ws(
        ' ',
        CASE f.fault_type
            WHEN 'end'
                THEN format('Ends %s %s without joining it.', CASE WHEN f.gap_m < 0.05 THEN 'on' ELSE t.gap || ' from' END, t.other_way)
            WHEN 'overshoot' THEN format('Ends just past %s without joining it.', t.other_way)
            WHEN 'duplicate_nodes' THEN format('Meets %s at two separate nodes in one position.', t.other_way)
            WHEN 'crossing' THEN format('Crosses %s on the same level without a shared node.', t.other_way)
        END,
        CASE
            WHEN f.lacks_bridge THEN 'A bridge or tunnel tag is probably missing.'
            WHEN f.problem IS NOT NULL
                THEN format(
                    '%s %s %s of ways%s.', t.travelers,
                    CASE f.problem WHEN 'no_exit' THEN 'cannot leave' ELSE 'cannot reach' END,
                    osmq_internal.format_distance(f.cut_off_m), ', with ' || nullif(t.destinations, '')
                )
            WHEN f.detour_m IS NULL THEN t.travelers || ' have no public route around within 5 km on this map.'
            ELSE format('%s go %s around.', t.travelers, osmq_internal.format_distance(f.detour_m))
        END,
        CASE
            WHEN f.fault_type = 'island' AND f.gap_m < 0.1
                THEN format('A barrier or a change of level near node %s separates them from the network.', f.node_id)
            WHEN f.fault_type = 'island' THEN format('The likeliest link is %s long, to %s.', t.gap, t.other_way)
            WHEN f.oneway_edit = 'reverse' THEN 'This one-way opposes the next one, and reversing it opens a route.'
            WHEN f.oneway_edit = 'two_way' THEN 'Allowing both directions on this one-way opens a route.'
            WHEN f.fault_type = 'trap' THEN 'Check the one-ways and turn restrictions at their ends.'
        END,
        'Other such sites on these ways: ' || nullif(f.site_count - 1, 0) || '.',
        'Traces through the gap: ' || f.trace_count || '.',
        'Traces that take the detour: ' || f.detour_trace_count || '.'
    ) AS reason,
    jsonb_strip_nulls(jsonb_build_object(
        'fault', CASE WHEN f.lacks_bridge THEN 'missing_bridge' ELSE f.fault_type END,
        'modes', f.modes, 'detour_m', round(f.detour_m), 'cut_off_m', round(nullif(f.cut_off_m, 0)),
        'cut_off_way', CASE
            WHEN f.way_id = any(f.cut_off_way_ids) THEN f.way_id WHEN f.problem IS NOT NULL THEN f.other_way_id
        END,
        'addresses', nullif(f.address_count, 0), 'pois', nullif(f.poi_count, 0), 'traces', f.trace_count,
        'detour_traces', f.detour_trace_count, 'detour_line', CASE WHEN NOT f.lacks_bridge THEN st_asgeojson(f.detour, 6)::jsonb END
    ) || CASE WHEN f.fault_type = 'trap' THEN '{}' ELSE jsonb_build_object(
        'gap_m', round(f.gap_m::numeric, 1), 'node', f.node_id, 'other_way', f.other_way_id, 'other_node', f.other_node_id,
        'proposed_line', CASE WHEN st_dimension(f.gap) = 1 THEN st_asgeojson(f.gap, 7)::jsonb END
    ) END) AS evidence,
    CASE WHEN k.kind = 'unconnected_junction' THEN st_geometryn(st_points(f.gap), 1) ELSE f.cut_off_lines END AS shape
FROM osmq_internal.grouped_routing_faults AS f
INNER JOIN osmq_data.ways AS w USING (way_id)
CROSS JOIN LATERAL (
    SELECT
        CASE f.fault_type WHEN 'island' THEN 'routing_island' WHEN 'trap' THEN 'oneway_trap' ELSE 'unconnected_junction' END AS kind,
        -- The key that makes the way one-way for the mode. Directional access tags get no edit.
        CASE
            WHEN f.oneway_edit IS NULL OR osmq_internal.has_directional_access(w.tags) THEN NULL
            WHEN f.modes[1] = 'foot' THEN 'oneway:foot'
            WHEN f.modes[1] = 'bike' AND (w.tags ? 'oneway:bicycle' OR osmq.is_road(w.highway)) THEN 'oneway:bicycle'
            ELSE 'oneway'
        END AS tag_key
) AS k
CROSS JOIN LATERAL (
    SELECT
        k.tag_key,
        CASE
            WHEN k.tag_key IS NULL THEN NULL
            WHEN f.oneway_edit = 'two_way' OR NOT w.tags ? k.tag_key THEN 'no'
            WHEN osmq.oneway(w.tags, f.modes[1]) = 1 THEN '-1'
            ELSE 'yes'
        END AS suggested_value
) AS e
CROSS JOIN LATERAL (
    SELECT
        osmq_internal.format_distance(f.gap_m) AS gap,
        CASE
            WHEN f.other_way_id = f.way_id THEN 'another part of itself'
            ELSE osmq_internal.describe_way(f.other_way_id, osmq_internal.get_object_tags('way', f.other_way_id))
        END AS other_way,
        CASE f.modes[1] WHEN 'car' THEN 'Cars' WHEN 'bike' THEN 'Cyclists' ELSE 'Pedestrians' END AS travelers,
        concat_ws(
            ' and ',
            CASE WHEN f.address_count = 1 THEN '1 address' ELSE nullif(f.address_count, 0) || ' addresses' END,
            CASE WHEN f.poi_count = 1 THEN '1 POI' ELSE nullif(f.poi_count, 0) || ' POIs' END
        ) AS destinations
) AS t;
