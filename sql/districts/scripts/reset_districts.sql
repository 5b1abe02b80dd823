DELETE FROM osmq_data.district_pieces;
DELETE FROM osmq_data.districts;

INSERT INTO osmq_data.districts (district_id, name, admin_level, source, is_primary, measures, geom)
SELECT
    district_id, name, admin_level, source, is_primary,
    CASE
        -- These are parts of the coverage.
        WHEN source IN ('place', 'region')
            THEN jsonb_build_object('area_km2', st_area(st_transform(geom, 6933)) / 1e6, 'covered_share', 1)
        ELSE osmq_internal.measure_area(geom)
    END,
    geom
FROM osmq_internal.district_outlines;

ANALYZE osmq_data.districts;
