-- Another batch may follow in the same transaction.
DROP TABLE IF EXISTS
    pg_temp.highway_versions, pg_temp.source_versions, pg_temp.target_versions, pg_temp.lineage, pg_temp.parents, pg_temp.node_moves,
    pg_temp.way_moves, pg_temp.edits
CASCADE;
