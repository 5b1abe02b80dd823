ANALYZE osmq_data.report_changes;

-- CREATE TABLE AS may use parallel workers, and INSERT may not. The planner underestimates the cost of stemming.
SET LOCAL parallel_tuple_cost = 0;

CREATE TEMPORARY TABLE search_texts WITH (toast_tuple_target = 8160) AS
SELECT
    r.report_id,
    lower(concat_ws(' ', r.unmasked, r.unmasked_location, r.category)) AS words,
    -- A tsvector is limited to 1 MB.
    to_tsvector(
        'english', replace(left(lower(concat_ws(' ', r.unmasked, r.unmasked_location, r.category)), 100000), '/', ' ')
    ) AS lexemes
FROM osmq_data.reports AS r
WHERE r.report_id IN (SELECT c.report_id FROM osmq_data.report_changes AS c) AND NOT EXISTS (
    SELECT 1 FROM osmq_data.report_lexemes AS l
    WHERE l.report_id = r.report_id
);

SET LOCAL parallel_tuple_cost TO DEFAULT;

INSERT INTO osmq_data.report_lexemes SELECT report_id, lexemes FROM pg_temp.search_texts;
INSERT INTO osmq_data.report_lower_texts SELECT report_id, words FROM pg_temp.search_texts;
DROP TABLE pg_temp.search_texts;

-- ANALYZE reads up to 30,000 pages of each table, so a small addition skips it.
DO $$
BEGIN
    IF (SELECT 10 * count(*) FROM osmq_data.report_changes) > (SELECT reltuples FROM pg_class WHERE oid = 'osmq_data.reports'::regclass) THEN
        ANALYZE osmq_data.reports (report_id, deployment, source_id, file_verdict, reported_at, geom);
        ANALYZE osmq_data.report_lexemes, osmq_data.report_lower_texts (report_id);
    END IF;
END
$$;
