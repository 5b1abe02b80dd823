-- A reported routing fault replaces a short missing_link that traces show at the same site.
WITH reported AS MATERIALIZED (
    SELECT gap, gap_m FROM osmq_internal.reported_routing_faults
    WHERE fault_type <> 'trap'
)

UPDATE osmq_data.findings AS l SET (state, closed_at) = ('withdrawn', now())
WHERE l.kind = 'missing_link' AND l.state = 'open' AND EXISTS (
    SELECT FROM reported AS f
    WHERE f.gap && osmq.box_around(l.shape, 15) AND st_dwithin(l.shape::geography, f.gap::geography, 15)
        AND osmq.length_m(l.shape) < 100 + 2 * f.gap_m
);
