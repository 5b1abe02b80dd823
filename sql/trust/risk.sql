-- needs: history, roadtype/predictions

CREATE FUNCTION osmq_internal.list_road_values(as_of timestamptz) RETURNS SETOF osmq_data.road_values
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT * FROM osmq_data.road_values
    WHERE valid_from <= as_of AND valid_until > as_of;
END;

-- Returns the class within which a value is compared: its key and value, with all names in one class.
CREATE FUNCTION osmq_internal.get_value_class(key text, value text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE key WHEN 'name' THEN 'name=*' ELSE key || '=' || value END;

-- Matches a name that begins with a lowercase letter or a digit, has punctuation or only capitals, or is abbreviated.
CREATE FUNCTION osmq_internal.is_irregular_name(name text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN name ~ '^[a-z0-9]|[.;/()?]|^[A-Z -]+$| (St|Rd|Ave|Dr)$';

-- Decays exponentially, with a time constant of two years.
CREATE FUNCTION osmq_internal.compute_recency_weight(event_time timestamptz, as_of timestamptz) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN exp(date_part('epoch', least(greatest(event_time, 'epoch'), as_of) - as_of) / (730 * 86400));

-- Returns the log ratio of each value class's recent changes to those expected for its key. Pseudo-counts shrink the
-- ratios of rare classes.
CREATE FUNCTION osmq_internal.compute_change_rates(as_of timestamptz) RETURNS TABLE (value_class text, rate float8)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH value_classes AS (
        SELECT
            key, osmq_internal.get_value_class(key, value) AS value_class,
            coalesce(sum(osmq_internal.compute_recency_weight(valid_until, as_of)) FILTER (WHERE valid_until <= as_of), 0) AS changes,
            sum(osmq_internal.compute_recency_weight(valid_until, as_of) - osmq_internal.compute_recency_weight(valid_from, as_of)) AS exposure
        FROM osmq_data.road_values
        WHERE valid_from <= as_of AND is_set_on_road
        GROUP BY key, value_class
    )

    SELECT
        value_class,
        ln((changes + 2) / (exposure * (sum(changes) OVER key_window + 1) / (sum(exposure) OVER key_window + 20) + 2)) AS rate
    FROM value_classes
    WINDOW key_window AS (PARTITION BY key);
END;

-- Returns the smoothed fraction of each contributor's values that others changed, and their number of active days.
CREATE FUNCTION osmq_internal.compute_contributor_statistics(as_of timestamptz)
RETURNS TABLE (set_by integer, overturned_share float8, days bigint)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT set_by, (sum(overturned)::float8 + 0.5) / (sum(contributed) + 5) AS overturned_share, count(*) AS days
    FROM (
        SELECT
            set_by, count(*) AS contributed,
            count(*) FILTER (WHERE valid_until <= as_of AND is_ended_by_another) AS overturned
        FROM osmq_data.road_values
        WHERE valid_from <= as_of AND is_set_on_road AND set_by IS NOT NULL
        GROUP BY set_by, osmq_internal.truncate_to_day(set_at)
    ) AS active_days
    GROUP BY set_by;
END;

-- Returns the risk model's features, with a row per tracked tag of each road. NULL is a missing value.
CREATE FUNCTION osmq_internal.compute_risk_features(as_of timestamptz)
RETURNS TABLE (
    way_id bigint, key text, value_class text, irregular_name boolean, changed_in_region real, upload_size real,
    contributor_overturned real, contributor_days real
)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH tags AS MATERIALIZED (
        SELECT
            way_id, v.key, v.set_by,
            -- The values that the author set on that day.
            CASE WHEN v.set_by IS NOT NULL THEN count(*) OVER (PARTITION BY v.set_by, osmq_internal.truncate_to_day(v.set_at)) END
                AS upload_count,
            osmq_internal.get_value_class(v.key, v.value) AS value_class,
            v.key = 'name' AND osmq_internal.is_irregular_name(v.value) AS irregular_name
        FROM osmq_internal.list_last_road_edits(as_of) AS r
        INNER JOIN osmq_internal.list_road_values(as_of) AS v USING (way_id)
        WHERE r.is_road
    ),

    value_classes AS MATERIALIZED (SELECT * FROM osmq_internal.compute_change_rates(as_of)),

    contributors AS MATERIALIZED (
        SELECT set_by, ln(overturned_share)::real AS overturned, ln(days)::real AS days
        FROM osmq_internal.compute_contributor_statistics(as_of)
    )

    SELECT
        t.way_id, t.key, t.value_class, t.irregular_name, k.rate::real AS changed_in_region,
        ln(t.upload_count)::real AS upload_size, c.overturned AS contributor_overturned, c.days AS contributor_days
    FROM tags AS t
    LEFT JOIN value_classes AS k USING (value_class)
    LEFT JOIN contributors AS c USING (set_by);
END;

-- Returns the features at as_of, and whether each value was changed or removed by `until`. Deleted ways are omitted.
CREATE FUNCTION osmq_internal.compute_risk_examples(as_of timestamptz, until timestamptz)
RETURNS TABLE (
    way_id bigint, key text, value_class text, irregular_name boolean, changed_in_region real, upload_size real,
    contributor_overturned real, contributor_days real, corrected boolean, corrected_by integer
)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH corrections AS (
        SELECT way_id, key, old.ended_by
        FROM osmq_internal.list_road_values(as_of) AS old
        LEFT JOIN osmq_internal.list_road_values(until) AS new USING (way_id, key)
        WHERE old.valid_until <= until AND new.value IS DISTINCT FROM old.value
    )

    SELECT f.*, c.way_id IS NOT NULL AS corrected, coalesce(c.ended_by, 0) AS corrected_by
    FROM osmq_internal.compute_risk_features(as_of) AS f
    LEFT JOIN corrections AS c USING (way_id, key)
    WHERE NOT EXISTS (
        SELECT FROM osmq_internal.list_last_road_edits(until) AS e
        WHERE e.way_id = f.way_id AND e.kind IN ('deleted', 'merged')
    );
END;

-- The log-odds of the road-type stage's suspicion, above the region's mean.
CREATE VIEW osmq_internal.class_suspicions AS
SELECT way_id, (logit - avg(logit) OVER ())::real AS class_suspicion
FROM (
    SELECT p.way_id, ln(b.suspicion / (1 - b.suspicion)) AS logit
    FROM osmq.road_predictions AS p, least(greatest(p.suspicion, 0.001), 0.9) AS b (suspicion)
    WHERE p.suspicion IS NOT NULL
) AS logits;

CREATE FUNCTION osmq_internal.describe_risk_cause(feature text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN feature = 'highway=road' THEN 'it stands for a class that nobody has determined yet'
    WHEN feature = 'highway=unclassified' THEN 'it is often used for roads whose class is not known'
    WHEN feature = 'oneway=-1' THEN 'mappers tend to turn such ways round'
    WHEN feature LIKE 'highway=%' THEN 'mappers often revise this class'
    WHEN feature = 'irregular_name' THEN 'it looks shortened or irregularly written'
    WHEN feature = 'changed_in_region' THEN 'this value has often been changed in the region lately'
    WHEN feature = 'class_suspicion' THEN 'the road-type model expects this class to be changed'
END;

CREATE FUNCTION osmq_internal.format_risk_reason(key text, value text, main_cause text, second_cause text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN 'Most at risk is ' || key || coalesce('=' || value, '') || CASE
    WHEN main_cause IS NOT NULL
        THEN ': ' || osmq_internal.describe_risk_cause(main_cause)
        || coalesce(', and ' || osmq_internal.describe_risk_cause(second_cause), '') || '.'
    WHEN key = 'name' THEN ': names are changed more often than other tags.'
    ELSE ', though nothing about the value stands out.'
END;
