CREATE TEMPORARY TABLE new_predictions (LIKE osmq_data.trace_predictions INCLUDING DEFAULTS);
