-- The similarity measures of Carvalho, Ramires and José (2024), on any two lines in EPSG:4326.
-- Each is defined once, on lines in metres, so that osmq.line_measures projects only once for all of them.

-- Projects line to metres around extent. Scaling is accurate to 0.1% over a few kilometres; larger extents use PROJ.
CREATE FUNCTION osmq_internal.project_line(line geometry, extent geometry) RETURNS geometry
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    center_lat float8 := (st_ymin(extent) + st_ymax(extent)) / 2;
    start geometry;
BEGIN
    IF st_srid(line) NOT IN (0, 4326) THEN
        RAISE 'The measures take longitude and latitude, not SRID %.', st_srid(line)
        USING HINT = 'Use ST_Transform(line, 4326).';
    END IF;
    IF st_xmax(extent) - st_xmin(extent) < 0.5 AND (st_ymax(extent) - st_ymin(extent)) * abs(tand(center_lat)) < 0.1 THEN
        RETURN osmq.in_metres(st_force2d(line), center_lat);
    END IF;
    start := st_geometryn(st_points(extent), 1);
    RETURN st_transform(
        st_setsrid(st_force2d(line), 4326),
        format('+proj=aeqd +ellps=WGS84 +lon_0=%s +lat_0=%s', st_x(start)::numeric(4, 1), st_y(start)::numeric(4, 1))
    );
END
$$;

-- A projected line with its coordinates as arrays. `joined` concatenates the parts of a multi-line.
CREATE TYPE osmq_internal.projected_line AS (geom geometry, joined geometry, x float8 [], y float8 []);

CREATE FUNCTION osmq_internal.build_projected_line(line geometry, other geometry) RETURNS osmq_internal.projected_line
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    projected osmq_internal.projected_line;
BEGIN
    IF st_isempty(line) OR st_isempty(other) THEN
        RETURN NULL;
    END IF;
    projected.geom := osmq_internal.project_line(line, st_collect(st_force2d(line), st_force2d(other)));
    projected.joined := st_linefrommultipoint(st_points(projected.geom));
    SELECT array_agg(st_x(geom)), array_agg(st_y(geom)) INTO projected.x, projected.y FROM st_dumppoints(projected.joined);
    RETURN projected;
END
$$;

CREATE FUNCTION osmq_internal.compute_average_distance(trace osmq_internal.projected_line, route osmq_internal.projected_line)
RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN (SELECT avg(st_distance(geom, route.geom)) FROM st_dumppoints(trace.joined));
END
$$;

CREATE FUNCTION osmq_internal.compute_distance_error(x float8[], y float8[], u float8[], v float8[]) RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    last_segment constant integer := greatest(cardinality(u) - 1, 1);
    segment integer := 1;
    distance_along float8 := 0;
    total float8 := 0;
    distances float8[];
    du float8;
    dv float8;
    fraction float8;
BEGIN
    u := u || u[cardinality(u)];
    v := v || v[cardinality(v)];
    FOR i IN 1..cardinality(x) LOOP
        distance_along := distance_along + coalesce(sqrt((x[i] - x[i - 1]) ^ 2 + (y[i] - y[i - 1]) ^ 2), 0);
        FOR j IN segment..least(segment + 1, last_segment) LOOP
            du := u[j + 1] - u[j];
            dv := v[j + 1] - v[j];
            fraction := least(1, greatest(0, ((x[i] - u[j]) * du + (y[i] - v[j]) * dv) / nullif(du * du + dv * dv, 0)));
            distances[j - segment + 1] := sqrt((x[i] - u[j] - fraction * du) ^ 2 + (y[i] - v[j] - fraction * dv) ^ 2);
        END LOOP;
        IF segment < last_segment AND (
            distances[2] < distances[1]
            OR distance_along > sqrt((u[segment + 1] - u[segment]) ^ 2 + (v[segment + 1] - v[segment]) ^ 2)
        ) THEN
            total := total + distances[2];
            segment := segment + 1;
            distance_along := 0;
        ELSE
            total := total + distances[1];
        END IF;
    END LOOP;
    RETURN total / cardinality(x);
END
$$;

-- Returns the cost of the greedy warping path, which is an upper bound of the DTW distance.
CREATE FUNCTION osmq_internal.compute_greedy_warping_cost(x float8[], y float8[], u float8[], v float8[]) RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    i integer := 1;
    j integer := 1;
    total float8 := 0;
    step float8 := point(x[1], y[1]) <-> point(u[1], v[1]);
    next_i float8;
    next_j float8;
BEGIN
    WHILE step IS NOT NULL LOOP
        total := total + step;
        -- Beyond the end of a line these are NULL, which least() ignores.
        next_i := point(x[i + 1], y[i + 1]) <-> point(u[j], v[j]);
        next_j := point(x[i], y[i]) <-> point(u[j + 1], v[j + 1]);
        step := least(next_i, next_j, point(x[i + 1], y[i + 1]) <-> point(u[j + 1], v[j + 1]));
        IF step = next_i THEN
            i := i + 1;
        ELSIF step = next_j THEN
            j := j + 1;
        ELSE
            i := i + 1;
            j := j + 1;
        END IF;
    END LOOP;
    RETURN total;
END
$$;

-- Returns the exact DTW distance. Only the cells low..high of each row, which are within the greedy bound, are computed.
CREATE FUNCTION osmq_internal.compute_warping_cost(x float8[], y float8[], u float8[], v float8[]) RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    size constant integer := cardinality(x);
    bound constant float8 := osmq_internal.compute_greedy_warping_cost(x, y, u, v) * 1.000001;
    previous_costs float8[] := array_fill('infinity'::float8, ARRAY[size + 2], ARRAY[0]);
    costs float8[] := previous_costs;
    low integer := 1;
    high integer := 0;
    uj float8;
    vj float8;
BEGIN
    previous_costs[0] := 0;
    FOR j IN 1..cardinality(u) LOOP
        uj := u[j];
        vj := v[j];
        high := least(high + 1, size);
        costs[low - 1] := 'infinity';
        FOR i IN low..high LOOP
            costs[i] := sqrt((x[i] - uj) * (x[i] - uj) + (y[i] - vj) * (y[i] - vj))
                + least(costs[i - 1], previous_costs[i - 1], previous_costs[i]);
        END LOOP;
        WHILE high < size AND costs[high] <= bound LOOP
            high := high + 1;
            costs[high] := costs[high - 1] + (point(x[high], y[high]) <-> point(uj, vj));
        END LOOP;
        WHILE costs[low] > bound LOOP
            low := low + 1;
        END LOOP;
        WHILE costs[high] > bound LOOP
            high := high - 1;
        END LOOP;
        costs[high + 1] := 'infinity';
        previous_costs := costs;
    END LOOP;
    RETURN costs[size];
END
$$;

CREATE FUNCTION osmq_internal.compute_alignment(x float8[], y float8[], route geometry) RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    route_m constant float8 := st_length(route);
    srid constant integer := st_srid(route);
    total float8 := 0;
    window_count integer := 0;
    tail integer;
    distance_along float8;
    start float8;
    bearing_difference float8;
BEGIN
    FOR head IN 1..cardinality(x) - 1 BY 4 LOOP
        EXIT WHEN route_m = 0;
        tail := least(head + 4, cardinality(x));
        CONTINUE WHEN x[head] = x[tail] AND y[head] = y[tail];
        distance_along := 0;
        FOR i IN head + 1..tail LOOP
            distance_along := distance_along + sqrt((x[i] - x[i - 1]) ^ 2 + (y[i] - y[i - 1]) ^ 2);
        END LOOP;
        start := st_linelocatepoint(route, st_point(x[head], y[head], srid));
        CONTINUE WHEN (1 - start) * route_m < 0.001;
        bearing_difference := st_azimuth(
            st_lineinterpolatepoint(route, start), st_lineinterpolatepoint(route, least(1, start + distance_along / route_m))
        ) - atan2(x[tail] - x[head], y[tail] - y[head]);
        CONTINUE WHEN bearing_difference IS NULL;
        total := total + acosd(cos(bearing_difference));
        window_count := window_count + 1;
    END LOOP;
    RETURN total / nullif(window_count, 0);
END
$$;

CREATE FUNCTION osmq_internal.compute_line_measures(
    trace geometry, route geometry, measure_names text[],
    OUT ad float8, OUT ade float8, OUT fd float8, OUT dtw float8, OUT alignment float8
)
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 100000 SET search_path FROM CURRENT AS $$
DECLARE
    a constant osmq_internal.projected_line := osmq_internal.build_projected_line(trace, route);
    b constant osmq_internal.projected_line := osmq_internal.build_projected_line(route, trace);
BEGIN
    ad := CASE WHEN 'ad' = ANY(measure_names) THEN osmq_internal.compute_average_distance(a, b) END;
    ade := CASE WHEN 'ade' = ANY(measure_names) THEN osmq_internal.compute_distance_error(a.x, a.y, b.x, b.y) END;
    fd := CASE WHEN 'fd' = ANY(measure_names) THEN st_frechetdistance(a.joined, b.joined) END;
    dtw := CASE WHEN 'dtw' = ANY(measure_names) THEN osmq_internal.compute_warping_cost(a.x, a.y, b.x, b.y) END;
    alignment := CASE WHEN 'alignment' = ANY(measure_names) THEN osmq_internal.compute_alignment(a.x, a.y, b.joined) END;
END
$$;

CREATE OR REPLACE FUNCTION osmq.length_index(trace geometry, route geometry) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN osmq.length_m(st_force2d(trace)) / nullif(osmq.length_m(st_force2d(route)), 0);

COMMENT ON FUNCTION osmq.length_index IS 'LI: the length of the trace (TL) over that of the route (ML).';

CREATE OR REPLACE FUNCTION osmq.average_distance(trace geometry, route geometry) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (osmq_internal.compute_line_measures(trace, route, '{ad}')).ad;

COMMENT ON FUNCTION osmq.average_distance IS 'AD: mean metres from the points of the trace to the route.';

CREATE OR REPLACE FUNCTION osmq.average_distance_error(trace geometry, route geometry) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (osmq_internal.compute_line_measures(trace, route, '{ade}')).ade;

COMMENT ON FUNCTION osmq.average_distance_error IS
'ADE: as AD, but in order. Each point is compared with the segment of the point before it, or the next segment.';

CREATE OR REPLACE FUNCTION osmq.frechet_distance(trace geometry, route geometry) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (osmq_internal.compute_line_measures(trace, route, '{fd}')).fd;

COMMENT ON FUNCTION osmq.frechet_distance IS 'FD: the discrete Fréchet distance between the vertices, in metres.';

CREATE OR REPLACE FUNCTION osmq.dtw_distance(trace geometry, route geometry) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (osmq_internal.compute_line_measures(trace, route, '{dtw}')).dtw;

COMMENT ON FUNCTION osmq.dtw_distance IS 'DTW: the minimum sum of distances, in metres, over a monotone pairing of the vertices.';

CREATE OR REPLACE FUNCTION osmq.alignment(trace geometry, route geometry) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (osmq_internal.compute_line_measures(trace, route, '{alignment}')).alignment;

COMMENT ON FUNCTION osmq.alignment IS
'Mean degrees between the bearing of each five points of the trace and that of the route beside them.';

CREATE OR REPLACE FUNCTION osmq.line_measures(trace geometry, route geometry)
RETURNS TABLE (tl float8, ml float8, li float8, ad float8, ade float8, fd float8, dtw float8, alignment float8)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        osmq.length_m(st_force2d(trace)) AS tl,
        osmq.length_m(st_force2d(route)) AS ml,
        osmq.length_index(trace, route) AS li,
        m.ad, m.ade, m.fd, m.dtw, m.alignment
    FROM osmq_internal.compute_line_measures(trace, route, '{ad,ade,fd,dtw,alignment}') AS m;
END;

COMMENT ON FUNCTION osmq.line_measures IS 'All eight measures between a trace and a route, as one row.';

CREATE FUNCTION osmq_internal.scale_min_max(value float8, minimum float8, maximum float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (value - minimum) / CASE WHEN maximum > minimum THEN maximum - minimum ELSE 1 END;

CREATE OR REPLACE FUNCTION osmq.error_indicators(
    ids bigint[], li float8[], ade float8[], alignment float8[], dtw float8[], fd float8[]
)
RETURNS TABLE (id bigint, error_indicator float8)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        m.id,
        0.39 * osmq_internal.scale_min_max(abs(m.li - 1), min(abs(m.li - 1)) OVER (), max(abs(m.li - 1)) OVER ())
        + 0.94 * osmq_internal.scale_min_max(m.ade, min(m.ade) OVER (), max(m.ade) OVER ())
        + 0.67 * osmq_internal.scale_min_max(m.alignment, min(m.alignment) OVER (), max(m.alignment) OVER ())
        + 0.96 * osmq_internal.scale_min_max(m.dtw, min(m.dtw) OVER (), max(m.dtw) OVER ())
        + 0.74 * osmq_internal.scale_min_max(m.fd, min(m.fd) OVER (), max(m.fd) OVER ()) AS error_indicator
    FROM unnest(ids, li, ade, alignment, dtw, fd) AS m (id, li, ade, alignment, dtw, fd);
END;

COMMENT ON FUNCTION osmq.error_indicators IS
'The Error Indicator of Berjisian and Bigazzi for a set of slices in arrays. Each measure is scaled over the set.';
