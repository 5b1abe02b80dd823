-- All layers of a file come from one snapshot, and hold only what analysts may read.
SET LOCAL transaction_isolation = 'repeatable read';
SELECT
    set_config('osmq.hide_private_data', 'on', TRUE) AS hide_private_data,
    set_config('osmq.export_report_text', %(export_report_text)s, TRUE) AS export_report_text;
