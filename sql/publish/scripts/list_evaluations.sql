SELECT e.stage, e.evaluated_at, e.report, e.plot_names, coalesce(e.results_revision <> r.revision, TRUE) AS is_stale
FROM osmq_data.evaluations AS e
LEFT JOIN osmq_data.revisions AS r ON r.input = e.stage || '.results';
