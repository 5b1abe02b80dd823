-- Estimates the area in which the map is complete. Files rarely state it: a header has at most a bounding box, and
-- ways that leave the extract are kept whole. Distances in this file are degrees of latitude.

CREATE FUNCTION osmq_internal.compute_covered_fraction(area geometry, cover geometry) RETURNS float8
LANGUAGE sql IMMUTABLE
RETURN st_area(st_intersection(area, cover)) / nullif(st_area(area), 0);

-- Returns a sample of about 2,000 positions of highways and buildings.
CREATE FUNCTION osmq_internal.sample_way_positions() RETURNS geometry[]
LANGUAGE sql STABLE
RETURN array(
    SELECT st_point(st_xmin(coalesce(line, area)), st_ymin(coalesce(line, area)), 4326)
    FROM osmq_data.ways
    WHERE
        hashint8(way_id) % (SELECT (counts ->> 'ways')::integer / 2000 + 1 FROM osmq_data.map) = 0
        AND (highway IS NOT NULL OR tags ? 'building') AND coalesce(line, area) IS NOT NULL
);

-- Returns the positions without outliers: those over a degree from the median, and ten times as far as most others.
CREATE FUNCTION osmq_internal.remove_outliers(positions geometry[]) RETURNS SETOF geometry
LANGUAGE sql IMMUTABLE
BEGIN ATOMIC
    WITH median AS MATERIALIZED (
        SELECT st_point(
            percentile_disc(0.5) WITHIN GROUP (ORDER BY st_x(p.geom)),
            percentile_disc(0.5) WITHIN GROUP (ORDER BY st_y(p.geom)), 4326
        ) AS geom
        FROM unnest(positions) AS p (geom)
    ),

    distances AS (
        SELECT p.geom, st_distance(p.geom, m.geom) AS distance FROM median AS m, unnest(positions) AS p (geom)
    )

    SELECT geom FROM distances
    WHERE distance <= (
        SELECT greatest(1, 10 * percentile_disc(0.66) WITHIN GROUP (ORDER BY d.distance)) FROM distances AS d
    );
END;

-- Returns the cosine of the mean latitude, and the side of a square as large as the map: 3.5 standard deviations.
-- Longitudes are also read as 0 to 360, for a map across the antimeridian.
CREATE FUNCTION osmq_internal.compute_map_scale(positions geometry[], OUT lon_scale float8, OUT side float8)
LANGUAGE sql IMMUTABLE
BEGIN ATOMIC
    SELECT
        cosd(avg(st_y(p.geom))) AS lon_scale,
        1e-4 + 3.5 * sqrt(
            least(stddev(st_x(p.geom)), stddev(st_x(st_shiftlongitude(p.geom))))
            * cosd(avg(st_y(p.geom))) * stddev(st_y(p.geom))
        ) AS side
    FROM osmq_internal.remove_outliers(positions) AS p (geom);
END;

-- Returns positions that are inside the extract, or within max_extent of it. Every way has a node inside, so a small
-- way qualifies. Of a larger highway only the junctions with other large highways do, and its ends if it is clipped.
CREATE FUNCTION osmq_internal.list_interior_positions(max_extent float8) RETURNS TABLE (lon float8, lat float8)
LANGUAGE sql STABLE
BEGIN ATOMIC
    WITH boxes AS MATERIALIZED (
        SELECT
            (st_xmin(box) + st_xmax(box)) / 2 AS lon, (st_ymin(box) + st_ymax(box)) / 2 AS lat, flaw,
            greatest(st_xmax(box) - st_xmin(box), st_ymax(box) - st_ymin(box)) <= max_extent AS is_small,
            CASE WHEN greatest(st_xmax(box) - st_xmin(box), st_ymax(box) - st_ymin(box)) > max_extent THEN line END
                AS large_line
        FROM (
            SELECT box3d(coalesce(line, area)) AS box, line, flaw FROM osmq_data.ways
            WHERE highway IS NOT NULL OR tags ? 'building'
            OFFSET 0  -- noqa: AM09
        ) AS ways
    )

    SELECT lon, lat FROM boxes
    WHERE is_small
    UNION ALL
    SELECT st_x(v.geom) AS lon, st_y(v.geom) AS lat
    FROM boxes AS b, st_dumppoints(b.large_line) AS v
    WHERE b.large_line IS NOT NULL
    GROUP BY st_x(v.geom), st_y(v.geom)
    HAVING sum(CASE
        WHEN v.path[2] NOT IN (1, st_npoints(b.large_line)) THEN 2
        WHEN b.flaw = 'clipped' THEN 3
        ELSE 1
    END) >= 3;
END;

-- Returns the Delaunay triangles of the interior positions, averaged per grid cell, with longitudes multiplied by
-- lon_scale. `clusters` are the cells with several positions: a village on an island can be too small for a triangle.
-- `triangles` is NULL for a map with under 100 positions.
CREATE FUNCTION osmq_internal.triangulate_map(
    lon_scale float8, cell_size float8, OUT triangles geometry, OUT clusters geometry
)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT
        CASE WHEN sum(position_count) >= 100 THEN st_delaunaytriangles(st_collect(geom)) END AS triangles,
        coalesce(st_collect(geom) FILTER (WHERE position_count >= 5), 'POINT EMPTY') AS clusters
    FROM (
        SELECT st_point(avg(lon) * lon_scale, avg(lat)) AS geom, count(*) AS position_count
        FROM osmq_internal.list_interior_positions(greatest(cell_size, 0.001))
        GROUP BY floor(lon * lon_scale / cell_size), floor(lat / cell_size)
    ) AS cells;
END;

-- Returns the union of the clusters and of the triangles whose sides are at most max_side_length, or NULL if it is
-- empty. Holes are filled: they are lakes and mountains, not gaps in the extract.
CREATE FUNCTION osmq_internal.build_concave_hull(
    triangles geometry, clusters geometry, max_side_length float8, lon_scale float8, cell_size float8
)
RETURNS geometry
LANGUAGE sql IMMUTABLE STRICT
BEGIN ATOMIC
    WITH hull AS (
        SELECT st_coverageunion(t.geom) AS geom FROM st_dump(triangles) AS t
        WHERE st_maxdistance(t.geom, t.geom) <= max_side_length
    ),

    filled AS MATERIALIZED (
        SELECT st_union(st_makepolygon(st_exteriorring(part.geom))) AS geom FROM hull AS h, st_dump(h.geom) AS part
    ),

    parts AS (
        SELECT geom FROM filled
        UNION ALL
        SELECT st_expand(c.geom, cell_size / 2) AS geom FROM st_dump(clusters) AS c, filled AS f
        WHERE st_intersects(f.geom, c.geom) IS NOT TRUE
    )

    SELECT st_setsrid(st_scale(st_buffer(st_collect(geom), cell_size / 2, 'quad_segs=2'), 1 / lon_scale, 1), 4326)
    FROM parts;
END;

-- Of the main roads and clipped roads that intersect `area`, returns the ends at which no other highway continues.
-- They mark where the extract was cut.
CREATE FUNCTION osmq_internal.list_cut_road_ends(area geometry) RETURNS SETOF geometry
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT e.geom
    FROM osmq_data.ways AS w, st_dump(st_boundary(w.line)) AS e
    WHERE
        st_intersects(w.line, list_cut_road_ends.area)
        AND (
            w.highway IN ('motorway', 'trunk', 'primary', 'secondary', 'tertiary')
            OR (w.flaw = 'clipped' AND osmq.is_road(w.highway))
        )
        AND NOT EXISTS (
            SELECT FROM osmq_data.ways AS other
            WHERE other.way_id <> w.way_id AND other.highway IS NOT NULL AND st_intersects(other.line, e.geom)
        );
END;

-- Returns the parts of `outline` that are outside `hull` and wider than twice min_radius.
CREATE FUNCTION osmq_internal.list_gaps(outline geometry, hull geometry, min_radius float8) RETURNS SETOF geometry
LANGUAGE sql IMMUTABLE
BEGIN ATOMIC
    SELECT st_difference(st_buffer(gap.geom, 3 * min_radius, 'quad_segs=1 join=mitre mitre_limit=2'), hull)
    FROM st_dump(st_buffer(st_difference(outline, hull), -min_radius, 'quad_segs=1')) AS gap;
END;

-- Returns the convex hull of up to about 100,000 nodes, for a map with few highways and buildings.
CREATE FUNCTION osmq_internal.build_node_hull() RETURNS geometry
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT st_buffer(st_convexhull(st_collect(p.geom)), 1e-4) FROM osmq_internal.remove_outliers(array(
        SELECT osmq_internal.make_node_point(lon_e7, lat_e7) FROM osmq_data.nodes
        WHERE hashint8(node_id) % (SELECT (counts ->> 'nodes')::bigint / 100000 + 1 FROM osmq_data.map) = 0
    )) AS p (geom);
END;

-- Returns the administrative boundary along which the extract was cut: the smallest one that contains nearly all
-- `positions` and that `hull` fills. NULL if there is none.
CREATE FUNCTION osmq_internal.find_extract_boundary(hull geometry, positions geometry[]) RETURNS geometry
LANGUAGE sql STABLE
BEGIN ATOMIC
    WITH candidates AS MATERIALIZED (
        SELECT geom FROM osmq.boundaries
        WHERE tags ->> 'boundary' = 'administrative' AND st_area(geom) / nullif(st_area(hull), 0) BETWEEN 0.8 AND 1.25
    )

    SELECT c.geom FROM candidates AS c
    WHERE
        (SELECT avg(st_intersects(c.geom, p.geom)::integer) FROM unnest(positions) AS p (geom)) >= 0.95
        AND osmq_internal.compute_covered_fraction(c.geom, hull) >= 0.8
    ORDER BY st_area(c.geom) LIMIT 1;
END;

-- chosen_area is the --area and header_box the files' bounding box; each may be NULL. Their intersection with the
-- extract's boundary is covered if the data fills it; otherwise the data's concave hull is. Both span lakes, valleys
-- and harbors, but not an empty part in which roads are cut off.
CREATE FUNCTION osmq_internal.estimate_coverage(chosen_area geometry, header_box geometry) RETURNS geometry
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    positions geometry[] := osmq_internal.sample_way_positions();
    scale record := osmq_internal.compute_map_scale(positions);
    cell_size float8 := scale.side / 100;
    margin float8 := greatest(2 * cell_size, 0.002);
    max_side_length float8 := greatest(least(0.2 * scale.side, 0.1), 0.03 * scale.side);
    mesh record := osmq_internal.triangulate_map(scale.lon_scale, cell_size);
    hull geometry := coalesce(
        osmq_internal.build_concave_hull(mesh.triangles, mesh.clusters, max_side_length, scale.lon_scale, cell_size),
        osmq_internal.build_node_hull()
    );
    outline geometry := coalesce(chosen_area, st_makeenvelope(-180, -90, 180, 90, 4326));
    tight_hull geometry;
    divisor integer;
BEGIN
    -- A header can be stale or wrong.
    IF osmq_internal.compute_covered_fraction(st_intersection(hull, outline), header_box) >= 0.6 THEN
        outline := st_intersection(outline, header_box);
    END IF;
    IF mesh.triangles IS NOT NULL THEN
        outline := coalesce(st_intersection(outline, osmq_internal.find_extract_boundary(hull, positions)), outline);
    END IF;
    outline := st_collectionextract(outline, 3);

    IF osmq_internal.compute_covered_fraction(outline, hull) >= 0.8 THEN
        RETURN (
            SELECT st_multi(st_collectionextract(coalesce(st_difference(outline, st_union(gap)), outline), 3))
            FROM osmq_internal.list_gaps(outline, hull, cell_size) AS gap
            WHERE EXISTS (
                SELECT FROM osmq_internal.list_cut_road_ends(st_buffer(gap, cell_size, 'quad_segs=1')) AS end_point
                WHERE
                    st_dwithin(end_point, gap, cell_size) AND st_contains(outline, end_point)
                    AND NOT st_dwithin(end_point, st_boundary(outline), margin)
            )
        );
    END IF;

    -- In a sparse map, a hull of short triangles falls apart into the settlements, and says nothing about the edge.
    FOREACH divisor IN ARRAY '{4,2}'::integer[] LOOP
        tight_hull := osmq_internal.build_concave_hull(
            mesh.triangles, mesh.clusters, max_side_length / divisor, scale.lon_scale, cell_size
        );
        IF st_area(tight_hull) >= 0.75 * st_area(hull) THEN
            SELECT coalesce(st_difference(hull, st_union(gap)), hull) INTO hull
            FROM osmq_internal.list_gaps(hull, tight_hull, cell_size / 4) AS gap
            WHERE EXISTS (SELECT FROM osmq_internal.list_cut_road_ends(gap));
            EXIT;
        END IF;
    END LOOP;
    RETURN st_multi(st_collectionextract(st_intersection(outline, hull), 3));
END
$$;
