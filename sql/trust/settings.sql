-- The paper's weights and cut-offs.

CALL osmq_internal.declare_setting('trust.weight_direct', 0.5, 0, 1, 'The weight of the direct indicator in trust.');
CALL osmq_internal.declare_setting('trust.weight_indirect', 0.25, 0, 1, 'The weight of an active cell in trust.');
CALL osmq_internal.declare_setting('trust.weight_stability', 0.25, 0, 1, 'The weight of the time indicator in trust.');
CALL osmq_internal.declare_setting('trust.weight_versions', 0.2, 0, 1, 'Its weight in the direct indicator.');
CALL osmq_internal.declare_setting('trust.weight_confirmations', 0.2, 0, 1, 'Its weight in the direct indicator.');
CALL osmq_internal.declare_setting('trust.weight_users', 0.2, 0, 1, 'Its weight in the direct indicator.');
CALL osmq_internal.declare_setting('trust.weight_tag_edits', 0.1, 0, 1, 'Its weight in the direct indicator.');
CALL osmq_internal.declare_setting('trust.weight_rollbacks', 0.1, 0, 1, 'Its weight in the direct indicator.');
CALL osmq_internal.declare_setting('trust.weight_tags', 0.2, 0, 1, 'Its weight in the direct indicator.');
CALL osmq_internal.declare_setting(
    'trust.london_cutoffs', 0, 0, 1, '1 takes the paper''s London values for the cut-offs that you have not set.'
);

-- `rule` says how a cut-off comes from the region: its median, its central tendency, or not at all.
CREATE VIEW osmq_internal.cutoff_rules (name, rule, london, maximum, description) AS
VALUES
    ('versions', 'median', 3::float8, 1e6::float8, 'A road scores with at least this many versions.'),
    ('confirmations', 'fixed', 1, 1e6, 'A road scores with at least this many confirmations.'),
    ('users', 'median', 3, 1e6, 'A road scores with at least this many contributors.'),
    ('tag_edits', 'fixed', 2, 1e6, 'A road scores with fewer tag edits than this.'),
    ('rollbacks', 'fixed', 1, 1e6, 'A road scores with fewer rollbacks than this.'),
    ('tags', 'median', 2, 6, 'A road scores with at least this many of the six tags.'),
    ('days_unchanged', 'central', 1268, 1e6, 'A road is stable after this many days without an edit.'),
    ('trust', 'central', 0.4623, 3, 'A road is trusted from this trust on.'),
    ('roads', 'central', 46, 1e6, 'A cell meets a condition with at least this many roads.'),
    ('road_users', 'central', 144, 1e6, 'A cell meets a condition with at least this many editors of roads.'),
    ('road_idle_days', 'central', 1096, 1e6, 'A cell meets a condition with a road edited within these days.'),
    ('pois', 'central', 29, 1e6, 'A cell meets a condition with at least this many POIs.'),
    ('poi_users', 'central', 66, 1e6, 'A cell meets a condition with at least this many editors of POIs.'),
    ('poi_idle_days', 'central', 1309, 1e6, 'A cell meets a condition with a POI edited within these days.'),
    ('buildings', 'central', 93, 1e6, 'A cell meets a condition with at least this many buildings.'),
    ('building_users', 'central', 135, 1e6, 'A cell meets a condition with at least this many editors of buildings.'),
    ('building_idle_days', 'central', 609, 1e6, 'A cell meets a condition with a building edited within these days.'),
    ('conditions', 'fixed', 3, 9, 'A cell is active with at least this many of its nine conditions met.'),
    ('name_share', 'central', 0.8, 1, 'A contributor scores with this share of trusted name tags.'),
    ('highway_share', 'central', 0.5, 1, 'A contributor scores with this share of trusted highway tags.'),
    ('oneway_share', 'central', 0.8, 1, 'A contributor scores with this share of trusted oneway tags.'),
    ('maxspeed_share', 'central', 0.8, 1, 'A contributor scores with this share of trusted maxspeed tags.'),
    ('bridge_share', 'central', 0.7, 1, 'A contributor scores with this share of trusted bridge tags.'),
    ('tunnel_share', 'central', 0.7, 1, 'A contributor scores with this share of trusted tunnel tags.'),
    ('reputation', 'fixed', 0.5, 1, 'A contributor is reputable from this reputation on.');

DO $$
DECLARE
    cutoff record;
BEGIN
    FOR cutoff IN SELECT * FROM osmq_internal.cutoff_rules LOOP
        CALL osmq_internal.declare_setting(
            'trust.cutoff_' || cutoff.name, CASE WHEN cutoff.rule = 'fixed' THEN cutoff.london END, 0, cutoff.maximum,
            cutoff.description
        );
    END LOOP;
END
$$;

-- Returns the cut-off for a measure with these measured_values. The paper's central tendency is the
-- average of the mean, the median and the standard deviation. use_stored selects the stored cut-off.
CREATE FUNCTION osmq_internal.compute_cutoff(measure text, measured_values float8[] DEFAULT '{}', use_stored boolean DEFAULT FALSE)
RETURNS float8
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        coalesce(
            osmq.setting('trust.cutoff_' || r.name),
            CASE
                WHEN use_stored THEN (SELECT c.value FROM osmq_data.trust_cutoffs AS c WHERE c.name = measure)
                WHEN osmq.setting('trust.london_cutoffs') > 0 THEN r.london
                WHEN r.rule = 'median' THEN s.median
                ELSE round(((s.mean + s.median + s.deviation) / 3)::numeric, 9)
            END
        )
    FROM osmq_internal.cutoff_rules AS r, (
        SELECT
            avg(m.value) AS mean, stddev_pop(m.value) AS deviation,
            percentile_cont(0.5) WITHIN GROUP (ORDER BY m.value) AS median
        FROM unnest(measured_values) AS m (value)
    ) AS s
    WHERE r.name = measure;
END;

CREATE OR REPLACE VIEW osmq.trust_cutoffs AS
SELECT c.name, c.value, r.london, r.rule, c.as_of, r.description
FROM osmq_data.trust_cutoffs AS c
INNER JOIN osmq_internal.cutoff_rules AS r USING (name);

CALL osmq_internal.comment_on_view(
    'osmq.trust_cutoffs', 'The cut-offs behind the stored scores. The setting trust.cutoff_NAME overrides one.',
    'name', 'The measure.',
    'value', 'The cut-off that was used; NULL where the data lacks the measure.',
    'london', 'The paper''s value for London.',
    'rule', 'How it comes from the region: median, central (mean of mean, median and standard deviation) or fixed.',
    'as_of', 'The date of the data that was scored.',
    'description', 'What it decides.'
);
CALL osmq_internal.grant_analyst_select('osmq.trust_cutoffs');
