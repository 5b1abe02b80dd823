-- The grid, the reputations and the cut-offs are not updated until the next full refresh.
DELETE FROM osmq_data.road_trust
WHERE way_id = any(%(way_ids)s::bigint[]);

INSERT INTO osmq_data.road_trust
SELECT * FROM osmq_internal.compute_road_trust(
    osmq_internal.get_trust_date(), (SELECT array_agg(g) FROM osmq_data.grid_activity AS g), %(way_ids)s::bigint[]
);
