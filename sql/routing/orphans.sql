-- Returns true if the extract omits the ways that start outside it, as `osmium extract -s simple` (1.15) does. In other
-- clipped files, about half of the clipped ways lack their first node.
CREATE FUNCTION osmq_internal.are_inbound_ways_omitted() RETURNS boolean
LANGUAGE sql STABLE
RETURN (
    SELECT count(*) >= 10 AND count(n.node_id) >= 0.95 * count(*)
    FROM osmq_data.ways AS w
    LEFT JOIN osmq_data.nodes AS n ON n.node_id = w.node_ids[1]
    WHERE w.flaw = 'clipped'
);

-- In such an extract, the untagged nodes that are in no way. They show where the omitted ways run.
CREATE VIEW osmq_internal.orphan_nodes AS
SELECT n.node_id, osmq_internal.make_node_point(n.lon_e7, n.lat_e7) AS geom
FROM osmq_data.nodes AS n
WHERE
    (SELECT osmq_internal.are_inbound_ways_omitted())
    AND NOT EXISTS (SELECT FROM osmq_data.points AS p WHERE p.node_id = n.node_id)
    AND NOT EXISTS (
        SELECT FROM (SELECT unnest(w.node_ids) AS node_id FROM osmq_data.ways AS w) AS r
        WHERE r.node_id = n.node_id
    );
