DELETE FROM osmq_data.routing_faults
WHERE st_intersects(extent, %(region)s::geometry);

DELETE FROM osmq_data.routing_stranded_parts
WHERE st_intersects(extent, %(region)s::geometry);
