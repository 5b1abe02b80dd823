"""Compares each measure with a reference implementation in three dimensions, without a projection."""

from functools import cache
from itertools import pairwise

import numpy as np
import psycopg
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from tests.maps import MapBuilder
from tests.rides import build_track_points

FUNCTIONS = {
    "li": "length_index",
    "ad": "average_distance",
    "ade": "average_distance_error",
    "fd": "frechet_distance",
    "dtw": "dtw_distance",
    "alignment": "alignment",
}
norm = np.linalg.norm


def to_cartesian(lonlat):
    lon, lat = np.radians(lonlat.T)
    radius = 6378137 / np.sqrt(1 - 0.00669438 * np.sin(lat) ** 2)
    return (radius * [np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), (1 - 0.00669438) * np.sin(lat)]).T


def project_on_segment(point, a, b):
    return a + (b - a) * np.clip((point - a) @ (b - a) / norm(b - a) ** 2, 0, 1)


def compute_length(line):
    return sum(norm(b - a) for a, b in pairwise(line))


def compute_coupling_cost(trace, route, combine):
    @cache
    def compute_min_cost(i, j):
        earlier = [compute_min_cost(*cell) for cell in ((i - 1, j), (i, j - 1), (i - 1, j - 1)) if min(cell) >= 0]
        return combine((norm(trace[i] - route[j]), min(earlier, default=0)))

    return compute_min_cost(len(trace) - 1, len(route) - 1)


def iter_ordered_errors(trace, route):
    segments, since = list(pairwise(route)), 0
    for index, point in enumerate(trace):
        gaps = [norm(point - project_on_segment(point, *segment)) for segment in segments[:2]]
        # At a shared vertex both are equally near, and the point stays with the first.
        if len(gaps) > 1 and (
            gaps[1] < gaps[0] - 1e-3 or compute_length(trace[since : index + 1]) > compute_length(segments[0])
        ):
            segments, since = segments[1:], index
            yield gaps[1]
        else:
            yield gaps[0]


def iter_bearing_differences(trace, route):
    distances = [compute_length(route[: end + 1]) for end in range(len(route))]
    for start in range(0, len(trace) - 1, 4):
        window = trace[start : start + 5]
        projections = [project_on_segment(window[0], a, b) for a, b in pairwise(route)]
        nearest = np.argmin([norm(window[0] - foot) for foot in projections])
        offset = distances[nearest] + norm(projections[nearest] - route[nearest])
        if distances[-1] - offset > 0.001:
            along = (
                np.array([np.interp(offset + compute_length(window), distances, axis) for axis in route.T])
                - projections[nearest]
            )
            yield np.degrees(
                np.arccos(np.clip(along @ (window[-1] - window[0]) / norm(along) / norm(window[-1] - window[0]), -1, 1))
            )


def format_ewkt(lonlat):
    return f"SRID=4326;{shapely.to_wkt(shapely.LineString(lonlat), rounding_precision=-1)}"


def fetch_measures(sql, trace, route):
    return sql("SELECT to_jsonb(m) FROM osmq.line_measures(%s, %s) AS m", trace, route)


@given(
    st.integers(0, 10_000),
    st.integers(2, 25),
    st.integers(2, 8),
    st.sampled_from([(10, 50, 1), (179.995, -17, 1), (-70, 0, 1), (25, 78, 1), (10, 60, 60)]),
)
def test_line_measures_equal_reference_implementation(sql, seed, fixes, vertices, location):
    rng, (lon, lat, scale) = np.random.default_rng(seed), location
    lines = [np.column_stack([np.linspace(0, 1000, count), np.zeros(count)]) for count in (fixes, vertices)]
    lonlats = [
        build_track_points(MapBuilder(lon, lat), scale * (line + rng.normal(0, 25, line.shape)))[:, :2]
        for line in lines
    ]
    trace, route = map(to_cartesian, lonlats)
    expected = {
        "tl": compute_length(trace),
        "ml": compute_length(route),
        "li": compute_length(trace) / compute_length(route),
        "ad": np.mean(
            [min(norm(point - project_on_segment(point, a, b)) for a, b in pairwise(route)) for point in trace]
        ),
        "ade": np.mean(list(iter_ordered_errors(trace, route))),
        "fd": compute_coupling_cost(trace, route, max),
        "dtw": compute_coupling_cost(trace, route, sum),
        "alignment": np.mean(list(iter_bearing_differences(trace, route))),
    }
    actual = fetch_measures(sql, *map(format_ewkt, lonlats))
    assert actual == pytest.approx(expected, rel=0.003, abs=0.1)
    for name, function in FUNCTIONS.items():
        assert sql(f"SELECT osmq.{function}(%s, %s)", *map(format_ewkt, lonlats)) == pytest.approx(actual[name])


def test_line_measures_of_identical_reversed_and_empty_lines(sql):
    line = np.array([[10, 50], [10.001, 50], [10.001, 50], [10.002, 50]])
    same = fetch_measures(sql, format_ewkt(line), format_ewkt(line))
    assert [same[name] for name in ("li", "ad", "fd", "dtw", "alignment")] == pytest.approx([1, 0, 0, 0, 0], abs=1e-5)
    assert fetch_measures(sql, format_ewkt(line[2:][::-1] - [0.0005, 0]), format_ewkt(line))[
        "alignment"
    ] == pytest.approx(180)
    for empty_line in (None, "SRID=4326;LINESTRING EMPTY"):
        assert fetch_measures(sql, format_ewkt(line), empty_line)["dtw"] is None
    assert fetch_measures(sql, format_ewkt(line), format_ewkt(line[1:3]))["li"] is None


def test_dtw_distance_rejects_projected_lines(sql):
    line = "SRID=3857;LINESTRING(0 0, 10 0)"
    with pytest.raises(psycopg.errors.RaiseException, match="longitude and latitude"):
        sql("SELECT osmq.dtw_distance(%s, %s)", line, line)


def test_error_indicators_scale_over_all_rows(sql):
    query = (
        "SELECT array_agg(error_indicator ORDER BY id) FROM osmq.error_indicators("
        "'{1,2,3}', '{1,0.6,1.2}', '{2,12,4}', '{5,5,5}', '{100,300,500}', '{10,30,10}')"
    )
    assert sql(query) == pytest.approx([0, 0.39 + 0.94 + 0.48 + 0.74, 0.195 + 0.188 + 0.96])
