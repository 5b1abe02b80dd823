-- After diffs the coverage can only grow: the map is still complete where an object was deleted.
UPDATE osmq_data.map
SET coverage = (
    SELECT coalesce(st_multi(st_collectionextract(st_union(coverage, estimate), 3)), estimate, coverage)
    FROM osmq_internal.estimate_coverage(chosen_area, header_box) AS estimate
);

DELETE FROM osmq_data.coverage_pieces;
INSERT INTO osmq_data.coverage_pieces
SELECT (st_dump(st_subdivide(coverage, 64))).geom FROM osmq_data.map;

SELECT * FROM osmq_data.map;
