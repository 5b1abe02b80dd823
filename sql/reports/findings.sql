-- needs: credibility, places

CALL osmq_internal.declare_setting(
    'reports.closure_hours', 72, 1, 8760, 'For how many hours a report of a closed or flooded road stays a finding.'
);
CALL osmq_internal.declare_kind(
    'road_closed', 'reports',
    'A credible crowd report says that the road is closed or flooded. The finding lapses after a few days.',
    'Plan around it and have it checked on the ground. It is no task for mappers: leave the map as it is.'
);

-- The road states in credible reports, each located on the nearest way with the name.
CREATE VIEW osmq_internal.road_reports AS
WITH credible_mentions AS MATERIALIZED (
    SELECT
        c.report_id, c.source_id, c.approximate, c.geom, c.is_private, c.urgency, c.incident_id, m.name, m.road_state,
        coalesce(c.duplicate_of, c.report_id) AS original,
        coalesce(c.reported_at, r.loaded_at) AS effective_at,
        CASE WHEN c.verdict THEN 1 ELSE c.probability END AS confidence
    FROM osmq_data.report_mentions AS m
    INNER JOIN osmq_internal.scored_reports AS c USING (report_id)
    INNER JOIN osmq_data.reports AS r USING (report_id)
    WHERE m.road_state IS NOT NULL AND c.credible AND c.geom IS NOT NULL
),

ways AS MATERIALIZED (
    SELECT n.name, n.way_id, n.geom FROM osmq_internal.report_names AS n
    WHERE n.is_road AND n.name IN (SELECT c.name FROM credible_mentions AS c)
)

SELECT DISTINCT ON (c.report_id, c.name)
    c.*,
    w.way_id,
    st_distance(w.geom::geography, c.geom::geography, FALSE) AS distance_m,
    st_lineinterpolatepoint(
        st_geometryn(st_multi(w.geom), 1),
        st_linelocatepoint(
            osmq.in_metres(st_geometryn(st_multi(w.geom), 1), st_y(c.geom)), osmq.in_metres(c.geom, st_y(c.geom))
        )
    ) AS road_point
FROM credible_mentions AS c
INNER JOIN ways AS w USING (name)
WHERE st_dwithin(w.geom::geography, c.geom::geography, CASE WHEN c.approximate THEN 15000 ELSE 2000 END, FALSE)
ORDER BY c.report_id, c.name, distance_m, w.way_id;

CREATE VIEW osmq_internal.reports_findings AS
WITH road_states AS MATERIALIZED (SELECT * FROM osmq_internal.road_reports),

closures AS (
    SELECT DISTINCT ON (s.original, s.way_id, s.is_private)
        s.*, s.effective_at + osmq.setting('reports.closure_hours') * interval '1 hour' AS expires_at
    FROM road_states AS s
    WHERE
        s.road_state <> 'open'
        AND NOT EXISTS (
            SELECT 1 FROM road_states AS later
            WHERE
                later.name = s.name AND later.road_state = 'open' AND later.effective_at > s.effective_at
                AND st_dwithin(later.road_point::geography, s.road_point::geography, 2000, FALSE)
        )
    ORDER BY s.original ASC, s.way_id ASC, s.is_private ASC, s.effective_at DESC, s.report_id ASC, s.name ASC
),

-- A review must also apply to later copies of its report, but not to the next flood. So a finding's members are the
-- near-duplicates, credible or not, from the same place and period, and not the way.
copies AS (
    SELECT c.report_id, c.name, array_agg(format('report/%s/%s', f.report_id, c.name) ORDER BY f.report_id) AS members
    FROM closures AS c
    INNER JOIN osmq_data.report_features AS g USING (report_id)
    INNER JOIN osmq_data.report_features AS f ON g.similar_group = f.similar_group
    INNER JOIN osmq_data.report_mentions AS m ON f.report_id = m.report_id AND c.name = m.name AND m.road_state <> 'open'
    INNER JOIN osmq_data.reports AS r ON f.report_id = r.report_id
    WHERE
        coalesce(r.reported_at, r.loaded_at) BETWEEN c.effective_at - (c.expires_at - c.effective_at) AND c.expires_at
        AND st_dwithin(f.geom::geography, c.geom::geography, 50, FALSE)
    GROUP BY c.report_id, c.name
)

SELECT
    'road_closed' AS kind,
    format('report/%s/%s', report_id, name) AS subject,
    members,
    'way' AS osm_type,
    way_id AS osm_id,
    name,
    NULL AS tag_key,
    NULL AS current_value,
    NULL AS suggested_value,
    confidence,
    format(
        'A credible report of %s UTC says that %s is %s%s. This lapses on %s UTC and is no reason to edit the map.',
        to_char(effective_at AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI'), name, road_state,
        CASE WHEN approximate THEN ', though not exactly where' END,
        to_char(expires_at AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI')
    ) AS reason,
    jsonb_build_object(
        'report_id', report_id, 'source_id', source_id, 'state', road_state,
        'reported_at', effective_at, 'expires_at', expires_at, 'distance_m', round(distance_m), 'approximate', approximate,
        'urgency', round(urgency::numeric, 2), 'incident_id', incident_id, 'for_mappers', FALSE
    ) AS evidence,
    road_point AS shape,
    is_private,
    CASE WHEN urgency >= osmq.setting('reports.min_urgency') THEN 1 END AS impact
FROM closures
INNER JOIN copies USING (report_id, name);
