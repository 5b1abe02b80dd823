-- Stores the staged rows of trace_ids. Several batches can pass one edge.
SELECT osmq_internal.merge_staged_rows('osmq_data.' || t.name)
FROM unnest('{trace_matches,trace_anomaly_segments,trace_trips}'::text[]) AS t (name);

-- Every lookup of an edge would scan the index's pending entries.
SELECT gin_clean_pending_list('osmq_data.trace_matches_edges');

INSERT INTO osmq_data.trace_edges AS e
SELECT DISTINCT ON (edge_id) edge_id, way_id, seq, source, target, length_m, geom FROM pg_temp.new_trace_edges
ON CONFLICT (edge_id) DO UPDATE SET length_m = excluded.length_m, geom = excluded.geom
    WHERE e.geom::bytea <> excluded.geom::bytea;

SELECT osmq_internal.mark_usage_outdated(%(trace_ids)s::bigint[]);

SELECT osmq_internal.analyze_trace_tables(
    '{traces,trace_slices,trace_matches,trace_anomaly_segments,trace_trips,trace_edges}', count(*)
)
FROM pg_temp.new_trace_matches;
