from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from osmq.ingest.traces.cleaning import extract_valid_points, split_into_slices
from osmq.ingest.traces.movement import compute_step_lengths_m, project_path
from osmq.ingest.traces.track import Track
from tests.trace_files import START_SECONDS, build_straight_points, convert_to_points


def measure_lengths_m(slices):
    return [compute_step_lengths_m(project_path(trace_slice.points)).sum() for trace_slice in slices]


def build_eastward_xy(start_m, end_m, step_m=5):
    return np.array([(east, 0) for east in range(start_m, end_m + 1, step_m)])


@pytest.mark.parametrize("origin", [(10, 50), (179.99, -17), (20, 78)])
def test_split_into_slices_cuts_equal_connected_slices(origin):
    slices = split_into_slices(Track(build_straight_points(3300, origin=origin)), "bike")

    assert measure_lengths_m(slices) == pytest.approx([1100] * 3, abs=8)
    assert all((first.points[-1] == second.points[0]).all() for first, second in pairwise(slices))


def test_split_into_slices_removes_spikes_and_invalid_positions():
    points = build_straight_points(1000)
    points[50:52, 1] += 0.003
    points[100, :2], points[120, 0] = 0, np.nan

    [trace_slice] = split_into_slices(Track(points), "bike")

    assert trace_slice.spike_count == 2
    assert measure_lengths_m([trace_slice]) == pytest.approx([1000], abs=3)


def test_split_into_slices_removes_drift_during_stop():
    drift = [500, 0] + 30 * np.sin(np.linspace(0, 40, 600)[:, None] * [1, 0.7])
    points = convert_to_points(np.vstack([build_eastward_xy(0, 500), drift, build_eastward_xy(500, 1000)]))

    assert sum(measure_lengths_m(split_into_slices(Track(points), "bike"))) == pytest.approx(1000, abs=60)


@pytest.mark.parametrize(
    ("gap_m", "pause_s", "restart_indices", "part_count"),
    [(400, 80, [], 1), (400, 80, [100], 2), (400, 900, [], 2), (0, 900, [], 1), (0, 4000, [], 2), (3000, 600, [], 2)],
)
def test_split_into_slices_splits_where_route_is_unknown(gap_m, pause_s, restart_indices, part_count):
    points = build_straight_points(1000)
    points[100:] += [gap_m / 71_550, 0, pause_s]

    assert split_into_slices(Track(points, restart_indices=restart_indices), "bike")[-1].part_index + 1 == part_count


def test_split_into_slices_removes_section_at_impossible_speed():
    xy = np.vstack([build_eastward_xy(0, 2000), build_eastward_xy(2000, 9000, 40), build_eastward_xy(9000, 11000)])

    assert sum(measure_lengths_m(split_into_slices(Track(convert_to_points(xy)), "bike"))) < 5200


@pytest.mark.parametrize("indices", [[0], [0, 1, 2], [100], [40, 41, 42, 43, 44, 150], [-1]])
@pytest.mark.parametrize("wrong_seconds", [0, START_SECONDS - 1024 * 7 * 86_400, 4e9], ids=["1970", "rollover", "2096"])
def test_split_into_slices_does_not_split_at_implausible_times(indices, wrong_seconds):
    points = build_straight_points(1000)
    expected_seconds = points[:, 2].copy()
    points[indices, 2] = wrong_seconds

    [trace_slice] = split_into_slices(Track(points), "bike")

    np.testing.assert_allclose(trace_slice.points[:, 2], expected_seconds, rtol=0, atol=3)


def test_extract_valid_points_repairs_fix_that_is_an_hour_ahead():
    points = build_straight_points(1000)
    damaged_points = points.copy()
    damaged_points[70, 2] += 3600

    np.testing.assert_array_equal(extract_valid_points(Track(damaged_points))[0], points)


@pytest.mark.parametrize("shift_s", [-3600, 90 * 86_400])
def test_extract_valid_points_keeps_lasting_time_shift(shift_s):
    points = build_straight_points(1000)
    points[100:, 2] += shift_s

    np.testing.assert_array_equal(extract_valid_points(Track(points))[0], points)


@pytest.mark.parametrize(
    "order", [np.arange(201)[::-1], np.random.default_rng(0).permutation(201)], ids=["reversed", "shuffled"]
)
def test_extract_valid_points_sorts_by_time(order):
    points = build_straight_points(1000)

    np.testing.assert_array_equal(extract_valid_points(Track(points[order]))[0], points)


@given(
    st.lists(st.tuples(st.floats(-300, 300), st.floats(-300, 300), st.floats(0, 3000) | st.just(np.nan)), max_size=40),
    st.sampled_from(["bike", "foot", "car"]),
)
def test_split_into_slices_returns_recorded_points_in_order(steps, mode):
    steps = np.array(steps).reshape(-1, 3)
    points = convert_to_points(np.cumsum(steps[:, :2], axis=0))
    points[:, 2] = np.where(np.isnan(steps[:, 2]), np.nan, np.nancumsum(steps[:, 2]))

    slices = split_into_slices(Track(np.column_stack([points, np.arange(len(points))])), mode)

    indices = [index for trace_slice in slices for index in trace_slice.points[:, 3]]
    assert indices == sorted(indices)
    assert all(length > 0 for length in measure_lengths_m(slices))
