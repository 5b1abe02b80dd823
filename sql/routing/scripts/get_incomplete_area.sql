-- An omitted way meets other ways between its orphan nodes. Snapping to a grid of about 20 m shortens the union.
SELECT st_union(st_envelope(osmq.box_around(geom, 100))) AS area
FROM (
    SELECT DISTINCT st_snaptogrid(geom, 0.0002) AS geom FROM osmq_data.routing_orphan_nodes
    WHERE geom && %(box)s::geometry
) AS orphans;
