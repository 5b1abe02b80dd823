INSERT INTO osmq_data.runs (
    started_at, seconds, stage_seconds, data_date, new_findings, fixed_findings, open_findings, error
)
SELECT
    %(started_at)s::timestamptz,
    extract(EPOCH FROM clock_timestamp() - %(started_at)s::timestamptz),
    (
        SELECT coalesce(jsonb_object_agg(s.stage, round(s.seconds::numeric, 2)), '{}') FROM osmq.stages AS s
        WHERE s.finished_at >= %(started_at)s::timestamptz
    ),
    (SELECT data_date FROM osmq.coverage),
    count(*) FILTER (WHERE first_seen >= %(started_at)s::timestamptz),
    count(*) FILTER (WHERE status = 'fixed' AND closed_at >= %(started_at)s::timestamptz),
    count(*) FILTER (WHERE status = 'open'),
    %(error)s::text
FROM osmq.findings;
