-- Junctions and streets depend on neighbors, so they are computed from more roads than are updated.
DELETE FROM osmq_data.road_junctions
WHERE way_id = any(%(edited_ids)s::bigint[]);
INSERT INTO osmq_data.road_junctions
SELECT * FROM osmq_internal.find_junctions(%(context_ids)s::bigint[])
WHERE way_id = any(%(edited_ids)s::bigint[]);

DELETE FROM osmq_data.road_streets
WHERE way_id = any(%(street_way_ids)s::bigint[]);
INSERT INTO osmq_data.road_streets
SELECT * FROM osmq_internal.group_streets(%(street_way_ids)s::bigint[]);
