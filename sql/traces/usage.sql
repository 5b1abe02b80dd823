-- needs: slices, infrastructure, trips

CREATE OR REPLACE VIEW osmq.trace_passes AS
SELECT
    s.trace_id, m.slice_id, p.edge_id, t.mode, p.forward, to_timestamp(p.seconds) AS passed_at, p.speed_kmh, p.near_end,
    coalesce(p.evidence & v.unsound_bits = 0, v.cause = 'ok') AS sound, p.distance_m, p.wait_s, m.trip_id
FROM osmq_data.trace_matches AS m
INNER JOIN osmq_data.trace_predictions AS v USING (slice_id)
INNER JOIN osmq_data.trace_slices AS s USING (slice_id)
INNER JOIN osmq_data.traces AS t USING (trace_id)
CROSS JOIN
    unnest(m.edge_ids, m.forward, m.passed_at, m.speeds_kmh, m.near_end, m.distances_m, m.waits_s, m.evidence)
        AS p (edge_id, forward, seconds, speed_kmh, near_end, distance_m, wait_s, evidence);

CALL osmq_internal.comment_on_view(
    'osmq.trace_passes', 'Each time that a trace travelled at least half of an edge. For the owner only.',
    'trace_id', 'As in osmq.traces.',
    'slice_id', 'As in osmq.trace_slices.',
    'edge_id', 'As in osmq.way_usage.',
    'mode', 'bike, foot or car.',
    'forward', 'True in the direction of the way.',
    'passed_at', 'When; NULL without dates.',
    'speed_kmh', 'The speed, with waits but without pauses; NULL without times.',
    'near_end', 'True within about 200 m of where the trace starts, ends or is interrupted.',
    'sound', 'True unless the anomaly of its slice is at this edge.',
    'distance_m', 'The distance along the fixes.',
    'wait_s', 'The wait at the junction at its end; NULL without a junction or times, or after a pause there.',
    'trip_id', 'As in osmq.trace_trips, or NULL.'
);

-- Returns the passes that count on edge_ids (NULL: all edges). A pass near the start or end of a trace counts only on an
-- edge that enough recordings pass without ending nearby.
CREATE FUNCTION osmq_internal.list_countable_passes(edge_ids bigint[])
RETURNS TABLE (
    edge_id bigint, mode text, forward boolean, recording_id bigint, passed_at timestamptz, speed_kmh real,
    distance_m real, wait_s real, trip_id bigint
)
LANGUAGE sql STABLE
BEGIN ATOMIC
    WITH selected AS (
        SELECT * FROM osmq.trace_passes
        WHERE edge_ids IS NULL
        UNION ALL
        SELECT * FROM osmq.trace_passes
        WHERE edge_ids IS NOT NULL AND edge_id = any(edge_ids) AND slice_id = any(array(
            SELECT DISTINCT m.slice_id
            FROM unnest(list_countable_passes.edge_ids) AS e (edge_id)
            CROSS JOIN LATERAL (
                SELECT x.slice_id FROM osmq_data.trace_matches AS x WHERE x.edge_ids @> ARRAY[e.edge_id] OFFSET 0  -- noqa: AM09
            ) AS m
        ))
    ),

    passes AS MATERIALIZED (
        SELECT p.*, r.recording_id, r.is_primary
        FROM selected AS p
        INNER JOIN osmq_internal.trace_recordings AS r USING (trace_id)
        WHERE p.sound
    ),

    through_edges AS (
        SELECT edge_id, mode, forward FROM passes
        WHERE NOT near_end
        GROUP BY edge_id, mode, forward
        HAVING count(DISTINCT recording_id) >= (SELECT osmq.setting('traces.min_public_traces'))
    )

    SELECT
        p.edge_id, p.mode, p.forward, p.recording_id, p.passed_at, p.speed_kmh, p.distance_m,
        CASE WHEN p.is_primary THEN p.wait_s END AS wait_s, CASE WHEN p.is_primary THEN p.trip_id END AS trip_id
    FROM passes AS p
    WHERE NOT p.near_end OR (p.edge_id, p.mode, p.forward) IN (SELECT t.edge_id, t.mode, t.forward FROM through_edges AS t);
END;

-- Returns the usage of edge_ids (NULL: all edges) in a period. A stop is a wait of at least 5 s.
CREATE FUNCTION osmq_internal.compute_way_usage(
    since timestamptz, until timestamptz, weekdays integer[], hours integer[], zone text, edge_ids bigint[]
)
RETURNS SETOF osmq_data.way_usage
LANGUAGE sql STABLE
BEGIN ATOMIC
    WITH usage AS (
        SELECT
            p.edge_id,
            p.mode,
            p.forward,
            count(DISTINCT p.recording_id)::integer AS rides,
            (percentile_cont(0.5) WITHIN GROUP (ORDER BY p.speed_kmh))::real AS median_speed_kmh,
            count(DISTINCT p.recording_id) FILTER (WHERE p.speed_kmh IS NOT NULL) AS timed_rides,
            sum(p.distance_m::numeric)::float8 AS distance_m,
            count(p.wait_s)::integer AS junction_pass_count,
            (count(*) FILTER (WHERE p.wait_s >= 5))::integer AS stop_count,
            coalesce(sum(p.wait_s::numeric), 0)::real AS total_wait_s,
            count(DISTINCT p.recording_id) FILTER (WHERE p.wait_s IS NOT NULL) AS junction_rides,
            (percentile_cont(0.5) WITHIN GROUP (ORDER BY d.detour_ratio))::real AS median_detour_ratio,
            count(DISTINCT p.recording_id) FILTER (WHERE d.detour_ratio IS NOT NULL) AS routed_rides
        FROM osmq_internal.list_countable_passes(edge_ids) AS p
        LEFT JOIN osmq_internal.trip_detours AS d USING (trip_id)
        WHERE
            (since IS NULL OR p.passed_at >= since)
            AND (until IS NULL OR p.passed_at < until)
            AND (weekdays IS NULL OR date_part('isodow', timezone(zone, p.passed_at))::integer = any(weekdays))
            AND (hours IS NULL OR date_part('hour', timezone(zone, p.passed_at))::integer = any(hours))
        GROUP BY p.edge_id, p.mode, p.forward
    ),

    privacy AS MATERIALIZED (SELECT osmq.setting('traces.min_public_traces') AS min_rides)

    SELECT
        osmq.stable_id(concat_ws(' ', u.edge_id, u.mode, u.forward)) AS usage_id,
        u.edge_id, u.mode, u.forward, u.rides, u.median_speed_kmh, e.way_id, e.source, e.target, e.length_m, e.geom,
        u.rides < s.min_rides AS is_private,
        u.timed_rides < s.min_rides AS is_speed_private,
        coalesce(u.distance_m, 0) AS distance_m,
        (
            SELECT osmq.cycle_infrastructure(w.tags, u.forward, (SELECT t.is_left_hand_traffic FROM osmq_data.trace_statistics AS t))
            FROM osmq_data.ways AS w
            WHERE w.way_id = e.way_id
        ) AS infrastructure,
        u.junction_pass_count, u.stop_count, u.total_wait_s,
        u.junction_rides < s.min_rides AS is_wait_private,
        u.median_detour_ratio,
        u.routed_rides < s.min_rides AS is_detour_private
    FROM usage AS u
    INNER JOIN osmq_data.trace_edges AS e USING (edge_id)
    CROSS JOIN privacy AS s;
END;

CREATE OR REPLACE VIEW osmq.way_usage AS
SELECT
    u.usage_id, u.way_id, u.edge_id, u.source AS from_node, u.target AS to_node, u.forward, u.mode, u.rides,
    CASE WHEN NOT u.is_speed_private OR (SELECT osmq_internal.can_read_private_data()) THEN u.median_speed_kmh END AS median_speed_kmh,
    w.highway, w.tags ->> 'name' AS name, u.length_m, u.geom, u.infrastructure,
    CASE
        WHEN NOT u.is_wait_private OR (SELECT osmq_internal.can_read_private_data())
            THEN (u.total_wait_s / nullif(u.junction_pass_count, 0))::real
    END AS mean_wait_s,
    CASE WHEN NOT u.is_detour_private OR (SELECT osmq_internal.can_read_private_data()) THEN u.median_detour_ratio END AS median_detour_ratio
FROM osmq_data.way_usage AS u
LEFT JOIN osmq_data.ways AS w USING (way_id)
WHERE NOT u.is_private OR (SELECT osmq_internal.can_read_private_data());

CALL osmq_internal.comment_on_view(
    'osmq.way_usage',
    'Rides per edge, direction and mode, without the passes at an anomaly. Only the owner sees rows with fewer rides than traces.min_public_traces.',
    'usage_id', 'A hash of the edge, mode and direction.',
    'way_id', 'The OSM way.',
    'edge_id', 'The piece of it between two junctions or barriers.',
    'from_node', 'The OSM node at which the edge starts, in the direction of the way.',
    'to_node', 'The OSM node at which it ends.',
    'forward', 'True for travel in the direction of the way.',
    'mode', 'bike, foot or car.',
    'rides', 'The number of traces. Laps, and exports of one recording, count once.',
    'median_speed_kmh', 'NULL without times; except for the owner, also if too few of the traces have times.',
    'highway', 'The way''s highway tag.',
    'name', 'The way''s name.',
    'length_m', 'The length of the edge.',
    'geom', 'The edge, in the direction of the way.',
    'infrastructure', 'osmq.cycle_infrastructure in this direction.',
    'mean_wait_s', 'The mean wait at the junction that the edge leads to. NULL without one, and as for median_speed_kmh.',
    'median_detour_ratio', 'Of the trips that use it, as in osmq.trace_trips. Except for the owner, NULL if too few have one.'
);
CALL osmq_internal.grant_analyst_select('osmq.way_usage');

-- It runs with the caller's privileges, as short periods would reveal a single trace.
CREATE OR REPLACE FUNCTION osmq.way_usage_during(
    since timestamptz DEFAULT NULL, until timestamptz DEFAULT NULL, weekdays integer[] DEFAULT NULL,
    hours integer[] DEFAULT NULL, zone text DEFAULT 'UTC'
)
RETURNS TABLE (
    usage_id bigint, way_id bigint, edge_id bigint, forward boolean, mode text, rides integer, median_speed_kmh real,
    name text, length_m real, geom geometry
)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT
        u.usage_id, u.way_id, u.edge_id, u.forward, u.mode, u.rides, u.median_speed_kmh, w.tags ->> 'name' AS name,
        u.length_m, u.geom
    FROM osmq_internal.compute_way_usage(since, until, weekdays, hours, zone, NULL) AS u
    LEFT JOIN osmq_data.ways AS w USING (way_id);
END;

COMMENT ON FUNCTION osmq.way_usage_during IS
'osmq.way_usage for a period, weekdays (1 is Monday) and hours (0 to 23) in a time zone. For the owner only.';
