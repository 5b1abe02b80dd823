from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from osmq.evaluation.traces.simulation import simulate_traces
from osmq.stages.traces.hmm.graph import Edges, LocalProjection, compute_cumulative_distance
from osmq.stages.traces.hmm.matcher import Matcher
from osmq.stages.traces.hmm.viterbi import OFF_NETWORK
from tests.rides import sample_fixes

PROJECTION = LocalProjection(10, 50)


def build_matcher(*lines, oneway=(), max_kmh=None, mode="bike"):
    """Each of `lines` is an edge. End points at one position share a node."""
    nodes, count = {}, len(lines)
    source, target = np.array([[nodes.setdefault(line[end], len(nodes)) for end in (0, -1)] for line in lines]).T
    ids, zeros = np.arange(count), np.zeros(count, bool)
    speeds = np.array(max_kmh or [50] * count)
    lonlat = PROJECTION.unproject_points(np.vstack(lines).astype(float))
    sizes = np.array([len(line) for line in lines])
    return Matcher(
        Edges(
            ids,
            ids,
            source,
            target,
            np.isin(ids, oneway),
            zeros,
            zeros,
            speeds,
            zeros,
            ~zeros,
            sizes,
            lonlat,
            np.empty((0, 2), int),
        ),
        PROJECTION,
        mode,
    )


def build_grid(size, block_m=100):
    steps = list(pairwise(range(0, size * block_m + 1, block_m)))
    across = range(0, size * block_m + 1, block_m)
    return [
        line for offset in across for a, b in steps for line in ([(a, offset), (b, offset)], [(offset, a), (offset, b)])
    ]


def match_edges(matcher, fixes, strict=False):
    """Return the matched edges (~edge if reversed, None if off the network) and the on-network length in metres."""
    route = (matcher.match_strictly if strict else matcher.match_fixes)(fixes, np.arange(len(fixes), dtype=float)).route
    arcs = route.clip_legs(5, route.bounds[-1] - 5)["arc"].tolist()
    edges = [None if arc == OFF_NETWORK else ~(arc >> 1) if arc & 1 else arc >> 1 for arc in arcs]
    return edges, sum(compute_cumulative_distance(line)[-1] for line in route.clip_lines())


BLOCK = [(0, 0), (300, 0)], [(300, 0), (500, 0)], [(500, 0), (800, 0)], [(300, 0), (300, 80), (500, 80), (500, 0)]


def test_match_fixes_follows_trace_against_oneway_unless_strict():
    matcher, fixes = build_matcher(*BLOCK, oneway=[1]), sample_fixes([(800, 0), (0, 0)])
    assert match_edges(matcher, fixes)[0] == [~2, ~1, ~0]
    assert ~1 not in match_edges(matcher, fixes, strict=True)[0]


def test_match_fixes_stays_on_edge_after_u_turn_beside_parallel_edge():
    matcher = build_matcher([(0, 0), (600, 0)], [(0, 0), (10, 2), (590, 2), (600, 0)])
    edges, length_m = match_edges(matcher, sample_fixes([(50, 0), (400, 0), (100, 0)], noise_m=1.2))
    assert edges == [0, ~0]
    assert length_m == pytest.approx(650, abs=25)


@pytest.mark.parametrize("back_m", [3, 8, 15])
@pytest.mark.parametrize("offset", [150, 303, 400])
def test_match_fixes_adds_no_loop_for_backward_step(offset, back_m):
    fixes = sample_fixes([(0, 0), (offset, 0), (offset - back_m, 0), (800, 0)], noise_m=0)
    edges, length_m = match_edges(build_matcher(*BLOCK, oneway=[0, 1, 2]), fixes)
    assert edges == [0, 1, 2]
    assert length_m == pytest.approx(800, abs=1)


@pytest.mark.parametrize("error_m", [70, 400])
def test_match_fixes_skips_outlier(error_m):
    fixes = sample_fixes([(0, 0), (800, 0)])
    fixes[30, 1] -= error_m
    assert match_edges(build_matcher(*BLOCK), fixes) == ([0, 1, 2], pytest.approx(800, abs=4))


def test_match_fixes_matches_both_sides_of_missing_segment():
    edges, length_m = match_edges(build_matcher(BLOCK[0], BLOCK[2]), sample_fixes([(0, 0), (800, 0)]))
    assert edges == [0, None, 1]
    assert length_m == pytest.approx(600, abs=15)


def test_match_fixes_returns_no_lines_far_from_network():
    assert match_edges(build_matcher(*BLOCK), sample_fixes([(0, 900), (500, 900)])) == ([None], 0)


def test_match_fixes_follows_ring_laps_and_hairpin():
    ring = [(0, 0), (100, 0), (100, 100), (0, 100), (0, 0)]
    assert match_edges(build_matcher(ring), sample_fixes(ring + ring[1:]))[1] == pytest.approx(800, abs=15)
    hairpin = [(0, 0), (300, 0), (300, 10), (0, 10)]
    assert match_edges(build_matcher(hairpin), sample_fixes(hairpin, noise_m=4)) == ([0], pytest.approx(610, abs=15))


def test_match_fixes_selects_parallel_edge_by_speed():
    lines = [(0, 5), (2000, 5)], [(0, -5), (2000, -5)]
    fixes = sample_fixes([(0, 0), (2000, 0)], step_m=30, noise_m=0)
    assert match_edges(build_matcher(*lines, max_kmh=[30, 130], mode="car"), fixes)[0] == [1]
    assert match_edges(build_matcher(*lines, max_kmh=[130, 30], mode="car"), fixes)[0] == [0]


def test_match_fixes_connects_sparse_fixes():
    matcher = build_matcher(*([(x, 0), (x + 10, 0)] for x in range(0, 1500, 10)))
    assert match_edges(matcher, np.array([[2.0, 3], [700, -3], [1498, 2]]))[0] == list(range(150))


@given(st.integers(0, 10_000))
def test_match_fixes_returns_connected_route_for_simulated_trace(seed):
    matcher = build_matcher(*build_grid(6, 120), oneway=range(0, 84, 7))
    for trace in simulate_traces(matcher, 1, np.random.default_rng(seed)):
        route, head = matcher.match_fixes(trace.xy, trace.seconds).route, matcher.graph.head
        for a, b in pairwise(route.legs["arc"]):
            assert OFF_NETWORK in (a, b) or b == a ^ 1 or head[a] == head[b ^ 1]
        assert np.all(np.diff(route.progress) >= -1e-6)
        assert route.bounds[-1] == pytest.approx(trace.route.bounds[-1], rel=0.25)


@given(st.floats(-180, 180), st.floats(-85, 85), st.floats(-1e5, 1e5), st.floats(-1e5, 1e5))
def test_project_points_inverts_unproject_points(lon, lat, x, y):
    projection = LocalProjection.from_position(lon, lat)
    assert projection.project_points(projection.unproject_points(np.array([[x, y]])))[0] == pytest.approx(
        [x, y], abs=1e-3
    )
