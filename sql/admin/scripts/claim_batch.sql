-- The workers keep the cores busy already.
SET LOCAL max_parallel_workers_per_gather = 0;

SELECT
    osmq_internal.claim_batch(%(job)s, %(batch)s) AS is_first,
    set_config('osmq.batch', %(batch)s::text, TRUE) AS batch;
