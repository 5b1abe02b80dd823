-- The items that the map refers to, and the half-degree cells that it covers.
SELECT
    array(
        SELECT unnest(osmq_internal.parse_qids(concat_ws(';', tag, item_tag))) FROM osmq_internal.way_names
        UNION
        SELECT qid FROM osmq_internal.subdivided_boundaries
    ) AS qids,
    array(SELECT DISTINCT ARRAY[round(2 * lon), round(2 * lat)]::integer[] FROM osmq_internal.way_names) AS cells;
