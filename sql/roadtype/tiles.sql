-- needs: model_inputs
-- A large map is processed in tiles of whole blocks.

CREATE VIEW osmq_internal.road_block_members AS
SELECT way_id, osmq_internal.get_block(lon) AS block_x, osmq_internal.get_block(lat) AS block_y
FROM osmq_data.road_descriptions;

CREATE VIEW osmq_internal.road_blocks AS
SELECT block_x, block_y, count(*) AS object_count FROM osmq_internal.road_block_members
GROUP BY block_x, block_y;

-- Returns the roads in a range of blocks, and those in the adjacent blocks.
CREATE FUNCTION osmq_internal.list_tile_roads(min_x integer, min_y integer, max_x integer, max_y integer)
RETURNS TABLE (way_id bigint, is_inside boolean)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT way_id, block_x BETWEEN min_x AND max_x AND block_y BETWEEN min_y AND max_y AS is_inside
    FROM osmq_internal.road_block_members
    WHERE block_x BETWEEN min_x - 1 AND max_x + 1 AND block_y BETWEEN min_y - 1 AND max_y + 1;
END;

-- Returns about max_road_count roads in whole blocks. Blocks with a confirmed label come first.
CREATE FUNCTION osmq_internal.sample_road_blocks(max_road_count integer) RETURNS TABLE (way_id bigint)
LANGUAGE sql STABLE
BEGIN ATOMIC
    WITH reviewed AS (
        SELECT DISTINCT b.block_x, b.block_y, TRUE AS is_reviewed
        FROM osmq_internal.current_reviews AS r
        CROSS JOIN osmq_internal.unnest_members(ARRAY[r.member]) AS m
        INNER JOIN osmq_internal.road_block_members AS b ON m.osm_id = b.way_id
        WHERE r.stage = 'roadtype' AND r.verdict = 'confirmed'
    ),

    ordered AS (
        SELECT
            block_x, block_y,
            sum(b.object_count) OVER (ORDER BY r.is_reviewed, osmq.stable_id(block_x || ' ' || block_y)) - b.object_count
                AS preceding_count
        FROM osmq_internal.road_blocks AS b
        LEFT JOIN reviewed AS r USING (block_x, block_y)
    )

    SELECT b.way_id FROM osmq_internal.road_block_members AS b
    INNER JOIN ordered AS o USING (block_x, block_y)
    WHERE o.preceding_count < max_road_count;
END;

-- Each road's key in each regional group. The names are those of osmq.stages.roadtype.neighbors.REGIONAL_GROUPS.
CREATE VIEW osmq_internal.road_group_members AS
SELECT r.way_id, g.group_key, g.group_name, r.fold, r.street_fold, r.label
FROM osmq_internal.road_labels AS r, LATERAL (
    VALUES ('first_word', r.first_word), ('last_word', r.last_word), ('ref_pattern', r.ref_pattern), ('key_set', r.key_set)
) AS g (group_name, group_key)
WHERE g.group_key IS NOT NULL;

CREATE VIEW osmq_internal.road_group_counts AS
SELECT group_key, group_name, fold, street_fold, label, count(*)::integer AS road_count FROM osmq_internal.road_group_members
GROUP BY group_key, group_name, fold, street_fold, label;
