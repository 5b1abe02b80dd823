-- Ranks the deployment's reports in the order of `ids`. Its other reports have no rank.
UPDATE osmq_data.report_scores SET ask_rank = NULL
WHERE ask_rank IS NOT NULL AND deployment = %(deployment)s AND report_id <> all(%(ids)s::bigint[]);

UPDATE osmq_data.report_scores AS s SET ask_rank = r.ask_rank
FROM unnest(%(ids)s::bigint[]) WITH ORDINALITY AS r (report_id, ask_rank)
WHERE s.report_id = r.report_id AND s.report_id = any(%(ids)s::bigint[]) AND s.ask_rank IS DISTINCT FROM r.ask_rank;
