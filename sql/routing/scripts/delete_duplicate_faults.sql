-- A fault whose extent intersects several tiles is stored by each.
DELETE FROM osmq_data.routing_faults
WHERE ctid = any(array(
    SELECT r.ctid
    FROM (
        SELECT ctid, row_number() OVER (PARTITION BY subject ORDER BY impact DESC, other_way_id ASC) AS rank
        FROM osmq_data.routing_faults
    ) AS r
    WHERE r.rank > 1
));

ANALYZE osmq_data.routing_faults, osmq_data.routing_stranded_parts;
