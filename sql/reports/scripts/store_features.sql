-- CREATE TABLE AS can use parallel workers, and INSERT cannot.
CREATE TEMPORARY TABLE computed_features AS
SELECT * FROM osmq_internal.compute_report_features(%(ids)s::bigint[]);

-- The reports that had other features are scored again.
INSERT INTO osmq_data.report_changes (report_id, kind, is_claimed)
SELECT c.report_id, 'features' AS kind, TRUE AS is_claimed
FROM pg_temp.computed_features AS c
WHERE %(ids)s::bigint[] IS NOT NULL AND c::text <> (
    SELECT f::text FROM osmq_data.report_features AS f
    WHERE f.report_id = c.report_id
);

DELETE FROM osmq_data.report_features WHERE %(ids)s::bigint[] IS NULL OR report_id = any(%(ids)s::bigint[]);
INSERT INTO osmq_data.report_features SELECT * FROM pg_temp.computed_features;
DROP TABLE pg_temp.computed_features;
