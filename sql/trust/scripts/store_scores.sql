ANALYZE osmq_data.road_edits, osmq_data.road_values;

DELETE FROM osmq_data.grid_activity;
INSERT INTO osmq_data.grid_activity SELECT * FROM osmq.grid_activity_at(osmq_internal.get_trust_date());

DELETE FROM osmq_data.road_trust;
INSERT INTO osmq_data.road_trust
SELECT * FROM osmq_internal.compute_road_trust(
    osmq_internal.get_trust_date(), (SELECT array_agg(g) FROM osmq_data.grid_activity AS g)
);

DELETE FROM osmq_data.contributor_reputation;
-- As a subquery, the date is evaluated once, not per row.
INSERT INTO osmq_data.contributor_reputation
SELECT * FROM osmq.contributor_reputation_at((SELECT osmq_internal.get_trust_date()));

-- Stores the cut-offs, for analysts and for incremental updates.
DELETE FROM osmq_data.trust_cutoffs;
INSERT INTO osmq_data.trust_cutoffs
WITH measures AS (
    SELECT
        unnest('{versions,users,tags,days_unchanged,trust}'::text[]) AS name,
        unnest(ARRAY[versions, users, tags, days_unchanged, trust]) AS value
    FROM osmq_data.road_trust
    UNION ALL
    SELECT unnest(ARRAY[k.kind || 's', k.kind || '_users', k.kind || '_idle_days']) AS name, unnest(k.measured_values) AS value
    FROM osmq_data.grid_activity, LATERAL (
        VALUES
        ('road', ARRAY[roads, road_users, road_idle_days]), ('poi', ARRAY[pois, poi_users, poi_idle_days]),
        ('building', ARRAY[buildings, building_users, building_idle_days])
    ) AS k (kind, measured_values)
    WHERE k.measured_values[1] > 0
    UNION ALL
    SELECT
        unnest(osmq_internal.list_tracked_keys()) || '_share' AS name,
        unnest(ARRAY[name_share, highway_share, oneway_share, maxspeed_share, bridge_share, tunnel_share]) AS value
    FROM osmq_data.contributor_reputation
),

lists AS (SELECT name, array_agg(value) AS measured_values FROM measures GROUP BY name)

SELECT
    name, osmq_internal.compute_cutoff(name, l.measured_values) AS value,
    nullif((SELECT osmq_internal.get_trust_date()), 'infinity') AS as_of
FROM osmq_internal.cutoff_rules
LEFT JOIN lists AS l USING (name);

ANALYZE osmq_data.grid_activity, osmq_data.road_trust, osmq_data.contributor_reputation;
