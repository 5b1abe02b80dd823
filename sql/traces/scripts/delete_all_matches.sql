-- Without the row of trace_statistics, the usage and the Error Indicators are computed for all slices.
DELETE FROM osmq_data.trace_matches;
DELETE FROM osmq_data.trace_anomaly_segments;
DELETE FROM osmq_data.trace_predictions;
DELETE FROM osmq_data.trace_edges;
DELETE FROM osmq_data.trace_statistics;
ANALYZE osmq_data.traces, osmq_data.trace_slices;
