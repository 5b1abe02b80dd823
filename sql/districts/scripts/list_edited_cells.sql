SELECT c.cell_id, bool_or(e.tags ?| '{building,addr:housenumber,addr:housename}') AS has_buildings
FROM osmq_internal.list_edits_since(%(since)s) AS e, osmq_internal.list_box_cells(e.geom) AS c
WHERE e.tags ?| '{highway,building,addr:housenumber,addr:housename,noexit,entrance}'
GROUP BY c.cell_id;
