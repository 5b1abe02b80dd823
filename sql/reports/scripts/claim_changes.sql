UPDATE osmq_data.report_changes SET is_claimed = TRUE;

SELECT
    (SELECT count(DISTINCT report_id) FROM osmq_data.report_changes WHERE is_claimed AND kind = 'report') AS changed_count,
    (SELECT coalesce(sum(report_count), 0)::bigint FROM osmq_data.report_totals) AS scored_count;
