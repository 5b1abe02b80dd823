-- The ways that any mode can pass, in and around the cells cell_ids (NULL: all).
CREATE TEMPORARY TABLE district_ways AS
SELECT
    way_id, highway, node_ids, edited_at, flaw, line, osmq.length_m(line) AS length_m,
    osmq_internal.get_block(st_xmin(coalesce(line, area))) AS min_x, osmq_internal.get_block(st_ymin(coalesce(line, area))) AS min_y,
    osmq_internal.get_block(st_xmax(coalesce(line, area))) AS max_x, osmq_internal.get_block(st_ymax(coalesce(line, area))) AS max_y,
    osmq_internal.list_tag_properties(tags) AS tag_properties,
    osmq_internal.get_mode_level(tags, 'car', line IS NOT NULL) AS car_level,
    osmq_internal.get_mode_level(tags, 'bike', line IS NOT NULL) AS bike_level,
    osmq_internal.get_mode_level(tags, 'foot', line IS NOT NULL) AS foot_level
FROM osmq_internal.list_cell_ways(%(cell_ids)s::bigint[], %(margin_m)s, '{highway,route,man_made,railway,public_transport}')
WHERE
    highway IS NOT NULL OR tags ->> 'route' = 'ferry' OR tags ->> 'man_made' = 'pier'
    OR 'platform' IN (tags ->> 'railway', tags ->> 'public_transport');

ANALYZE pg_temp.district_ways (way_id);

CREATE TEMPORARY TABLE district_fragments (mode text, component bigint, way_id bigint);
CREATE TEMPORARY TABLE district_ends (mode text, node_id bigint);

CREATE TEMPORARY VIEW district_blocks AS
SELECT min_x AS block_x, min_y AS block_y, count(*) AS object_count FROM pg_temp.district_ways
WHERE min_x IS NOT NULL
GROUP BY min_x, min_y;
