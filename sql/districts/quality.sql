-- Derives the figures and ratings from an area's measures. A share with nothing to divide by is NULL, never 1.

CREATE FUNCTION osmq_internal.get_measure(measures jsonb, name text) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce((measures -> name)::float8, 0);

CREATE FUNCTION osmq_internal.divide_measures(measures jsonb, numerator text, denominator text) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN osmq_internal.get_measure(measures, numerator) / nullif(osmq_internal.get_measure(measures, denominator), 0);

-- Rounds down, so that a share below a threshold is never printed as that threshold.
CREATE FUNCTION osmq_internal.format_floor_percent(share float8) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN floor(100 * share + 1e-6)::text || '%';

CREATE FUNCTION osmq_internal.get_rating_rule() RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN 'Good: the attributes are at least 75% complete, at least 95% of the network is connected and, where the history '
|| 'is loaded, at least 70% of the roads were mapped three years ago. Poor: under 25% complete, or under 80% connected. '
|| 'Fair: between those. Unknown: under 500 m of network, or under half of the area is loaded.';

CREATE FUNCTION osmq_internal.compute_mode_quality(measures jsonb, mode text)
RETURNS TABLE (
    rating text, reason text, km float8, km_per_km2 float8, completeness float8, suggested_completeness float8,
    main_share float8, dangling_ends integer, errors_per_km float8, attributes jsonb
)
LANGUAGE sql IMMUTABLE PARALLEL SAFE ROWS 1
BEGIN ATOMIC
    WITH shares AS (
        SELECT
            a.key, osmq_internal.get_measure(measures, n.name) / 1000 AS needed_km,
            osmq_internal.divide_measures(measures, mode || '_' || a.key, n.name) AS tagged,
            osmq_internal.divide_measures(measures, mode || '_' || a.key || '_suggested', n.name) AS suggested
        FROM
            unnest('{surface,maxspeed,lit,lanes,cycleway,sidewalk}'::text[]) AS a (key),
            LATERAL (SELECT mode || '_' || a.key || '_needed' AS name) AS n
        WHERE measures ? n.name
    ),

    figures AS (
        SELECT
            osmq_internal.get_measure(measures, mode) / 1000 AS km,
            osmq_internal.get_measure(measures, 'covered_share') AS covered_share,
            1 - osmq_internal.divide_measures(measures, mode || '_disconnected', mode) AS main_share,
            CASE
                WHEN measures ? 'road_mapped_known' THEN osmq_internal.divide_measures(measures, 'road_mapped_early', 'road')
            END AS saturation,
            avg(s.tagged) AS completeness,
            avg(s.tagged + s.suggested) AS suggested_completeness,
            string_agg(s.key || ' ' || osmq_internal.format_floor_percent(s.tagged), ', ' ORDER BY s.tagged, s.key) AS listing,
            jsonb_object_agg(s.key, jsonb_build_object(
                'km', s.needed_km::real, 'share', s.tagged::real, 'suggested_share', (s.tagged + s.suggested)::real
            )) AS attributes
        FROM shares AS s
    )

    SELECT
        CASE
            WHEN f.km < 0.5 OR f.covered_share < 0.5 OR f.completeness IS NULL THEN 'unknown'
            WHEN f.completeness < 0.25 OR f.main_share < 0.8 THEN 'poor'
            WHEN f.completeness < 0.75 OR f.main_share < 0.95 OR f.saturation < 0.7 THEN 'fair'
            ELSE 'good'
        END AS rating,
        CASE
            WHEN f.covered_share < 0.5 THEN 'Only ' || osmq_internal.format_floor_percent(f.covered_share) || ' of the area is loaded.'
            WHEN f.km < 0.5 THEN 'Only ' || floor(f.km * 1000) || ' m of network is mapped.'
            WHEN f.completeness IS NULL THEN 'Only service roads are mapped.'
            ELSE
                'The attributes are ' || osmq_internal.format_floor_percent(f.completeness) || ' complete (' || f.listing
                || '), and ' || osmq_internal.format_floor_percent(f.main_share) || ' of the network is connected.'
                || CASE
                    WHEN f.saturation < 0.7
                        THEN ' Only ' || osmq_internal.format_floor_percent(f.saturation) || ' of the roads were mapped three years ago.'
                    ELSE ''
                END
        END AS reason,
        f.km,
        f.km / nullif(osmq_internal.get_measure(measures, 'area_km2') * f.covered_share, 0) AS km_per_km2,
        f.completeness,
        f.suggested_completeness,
        f.main_share,
        osmq_internal.get_measure(measures, mode || '_dangling_ends')::integer AS dangling_ends,
        1000 * osmq_internal.divide_measures(measures, mode || '_errors', mode) AS errors_per_km,
        f.attributes
    FROM figures AS f;
END;

CREATE FUNCTION osmq_internal.compute_quality(measures jsonb)
RETURNS TABLE (
    road_km float8, path_km float8, area_km2 float8, covered_share float8, surface_share float8, maxspeed_share float8,
    fresh_share float8, buildings integer, address_share float8, protected_cycle_km float8, painted_cycle_km float8,
    saturation float8, growth_share float8, road_km_by_year jsonb,
    car_rating text, car_reason text, car_km float8, car_km_per_km2 float8, car_completeness float8,
    car_suggested_completeness float8, car_main_share float8, car_dangling_ends integer, car_errors_per_km float8,
    car_attributes jsonb,
    bike_rating text, bike_reason text, bike_km float8, bike_km_per_km2 float8, bike_completeness float8,
    bike_suggested_completeness float8, bike_main_share float8, bike_dangling_ends integer, bike_errors_per_km float8,
    bike_attributes jsonb,
    foot_rating text, foot_reason text, foot_km float8, foot_km_per_km2 float8, foot_completeness float8,
    foot_suggested_completeness float8, foot_main_share float8, foot_dangling_ends integer, foot_errors_per_km float8,
    foot_attributes jsonb
)
LANGUAGE sql IMMUTABLE PARALLEL SAFE ROWS 1
BEGIN ATOMIC
    SELECT
        osmq_internal.get_measure(measures, 'road') / 1000,
        osmq_internal.get_measure(measures, 'path') / 1000,
        osmq_internal.get_measure(measures, 'area_km2'),
        osmq_internal.get_measure(measures, 'covered_share'),
        osmq_internal.divide_measures(measures, 'road_surface', 'road'),
        osmq_internal.divide_measures(measures, 'road_maxspeed', 'road'),
        osmq_internal.divide_measures(measures, 'fresh', 'dated'),
        osmq_internal.get_measure(measures, 'buildings')::integer,
        osmq_internal.divide_measures(measures, 'addressed_buildings', 'buildings'),
        osmq_internal.get_measure(measures, 'protected') / 1000,
        osmq_internal.get_measure(measures, 'painted') / 1000,
        osmq_internal.divide_measures(measures, 'road_mapped_early', 'road_mapped_known'),
        osmq_internal.divide_measures(measures, 'road_mapped_recently', 'road_mapped_known'),
        (
            SELECT jsonb_object_agg(right(e.key, 4), (e.value::float8 / 1000)::real) FROM jsonb_each(measures) AS e
            WHERE e.key LIKE 'road\_mapped\_in\_%'
        ),
        car.*, bike.*, foot.*
    FROM
        osmq_internal.compute_mode_quality(measures, 'car') AS car,
        osmq_internal.compute_mode_quality(measures, 'bike') AS bike,
        osmq_internal.compute_mode_quality(measures, 'foot') AS foot;
END;
