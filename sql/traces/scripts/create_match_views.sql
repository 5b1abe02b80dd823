-- The matcher copies its output into these tables. The views add the measures and the surroundings, and have the columns
-- of the tables in osmq_data.
CREATE TEMPORARY TABLE IF NOT EXISTS raw_matches (
    slice_id bigint, features real[], way_ids bigint[], edge_ids bigint[], forward boolean[], passed_at float8[],
    speeds_kmh real[], near_end boolean[], geom GEOMETRY (MULTILINESTRING, 4326), probes GEOMETRY (MULTIPOINT, 4326),
    distances_m real[], waits_s real[], evidence smallint[], slice_evidence smallint, off_network_m real, trip_id bigint
) ON COMMIT DROP;

CREATE TEMPORARY TABLE IF NOT EXISTS raw_segments (
    slice_id bigint, cause text, way_id bigint, geom GEOMETRY (LINESTRING, 4326), near_end boolean, is_along_way boolean
) ON COMMIT DROP;

CREATE TEMPORARY TABLE IF NOT EXISTS raw_trips (
    trip_id bigint, start_way_id bigint, end_way_id bigint, length_m real, is_round_trip boolean,
    ends GEOMETRY (LINESTRING, 4326)
) ON COMMIT DROP;

CREATE TEMPORARY TABLE IF NOT EXISTS raw_edges (
    edge_id bigint, way_id bigint, seq integer, source bigint, target bigint, geom GEOMETRY (LINESTRING, 4326)
) ON COMMIT DROP;

TRUNCATE pg_temp.raw_matches, pg_temp.raw_segments, pg_temp.raw_trips, pg_temp.raw_edges;

CREATE OR REPLACE TEMPORARY VIEW measured_matches AS
SELECT
    r.slice_id, m.*, u.open_share, u.outside_m, r.features, r.way_ids, r.edge_ids, r.forward, r.passed_at, r.speeds_kmh,
    r.near_end, r.geom, coalesce(osmq_internal.is_along_non_highway(r.probes), FALSE) AS is_non_highway,
    r.distances_m, r.waits_s, r.evidence, r.slice_evidence, r.off_network_m, r.trip_id
FROM pg_temp.raw_matches AS r
CROSS JOIN LATERAL (SELECT t.geom FROM osmq_data.trace_slices AS t WHERE t.slice_id = r.slice_id OFFSET 0) AS s  -- noqa: AM09
CROSS JOIN osmq.line_measures(s.geom, r.geom) AS m
CROSS JOIN LATERAL (
    SELECT
        coalesce(avg(osmq_internal.is_in_open_area(p.geom)::integer), 0) AS open_share,
        %(probe_spacing_m)s * count(*) FILTER (WHERE osmq_internal.is_outside_map(p.geom)) AS outside_m
    FROM st_dump(r.probes) AS p
) AS u;

CREATE OR REPLACE TEMPORARY VIEW classified_segments AS
SELECT
    *,
    way_id IS NULL AND osmq_internal.is_along_non_highway(
        st_points(st_segmentize(geom::geography, %(probe_spacing_m)s)::geometry)
    ) AS is_non_highway
FROM pg_temp.raw_segments;

CREATE OR REPLACE TEMPORARY VIEW bounded_trips AS
SELECT *, CASE WHEN NOT is_round_trip THEN osmq_internal.compute_search_box(ends, length_m) END AS search_box
FROM pg_temp.raw_trips;

CREATE OR REPLACE TEMPORARY VIEW measured_edges AS
SELECT *, osmq.length_m(geom)::real AS length_m FROM pg_temp.raw_edges;
