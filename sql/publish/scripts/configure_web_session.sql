-- A request times out rather than hold one of the few pooled connections.
SET lock_timeout = '2s';
SET statement_timeout = '60s';
SET max_parallel_workers_per_gather = 0;

-- A connection's first projection loads PROJ's database, which would delay the first tile.
SELECT osmq_internal.project_to_tile(st_point(0, 0, 4326), 0, 0, 0);
