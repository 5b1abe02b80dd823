"""Routes on a block of 100 m squares, read from a database."""

import numpy as np
import pytest
import shapely
from scipy.sparse import csgraph, csr_array

from osmq.network.reader import read_network
from osmq.network.search import Position, Router
from osmq.network.turns import build_turn_graph
from osmq.network.via_ways import apply_via_way_restrictions
from tests.maps import MapBuilder

# The tags of the ways from (0, 0) to (100, 0), one block per case. The way around is 300 m long.
CASES = {
    "plain": {},
    "oneway": {"oneway": "-1"},
    "contraflow": {"oneway": "-1", "oneway:bicycle": "no"},
    "private": {"access": "private"},
    "footway": {"highway": "footway"},
    "bollard": {},
    "private_gate": {},
    "no_turn": {},
    "only_turn": {},
    "bicycle_exception": {},
}
NODE_TAGS = {"bollard": {"barrier": "bollard"}, "private_gate": {"barrier": "gate", "access": "private", "foot": "yes"}}
# Each restriction's value and ways, from first to last.
VIA_WAY_CASES = {
    "no_via": [("no_straight_on", "start west east end")],
    "only_via": [("only_left_turn", "start around end")],
    "other_from": [("no_straight_on", "around west east end")],
    "disconnected_via": [("only_straight_on", "start east end")],
    "overlapping": [("no_left_turn", "start west east around"), ("no_straight_on", "west east end")],
}


def add_via_way_case(builder, name, restrictions, y):
    lines = {
        "start": [(-20, y), (0, y)],
        "west": [(0, y), (50, y)],
        "east": [(100, y), (50, y)],
        "around": [(0, y), (0, y + 100), (100, y + 100), (100, y)],
        "end": [(100, y), (120, y)],
    }
    way_ids = {key: builder.add_way(line, highway="residential", name=f"{name} {key}") for key, line in lines.items()}
    for value, keys in restrictions:
        first, *vias, last = (way_ids[key] for key in keys.split())
        members = [("w", first, "from"), *(("w", way_id, "via") for way_id in vias), ("w", last, "to")]
        builder.add_relation(members, type="restriction", restriction=value)


def locate_way(network, name):
    return Position(network.edges["name"].tolist().index(name), 10)


@pytest.fixture(scope="module")
def network(database_factory, tmp_path_factory):
    builder, road = MapBuilder(), {"highway": "residential"}
    for index, (name, tags) in enumerate(CASES.items()):
        y = 200 * index
        from_id = builder.add_way([(-20, y), (0, y)], road, name=f"{name} start")
        direct_id = builder.add_way([(0, y), (50, y), (100, y)], road | tags)
        around_id = builder.add_way([(0, y), (0, y + 100), (100, y + 100), (100, y)], road)
        builder.add_way([(100, y), (120, y)], road, name=f"{name} end")
        builder.add_node((50, y), NODE_TAGS.get(name))
        members = [("w", from_id, "from"), ("n", builder.add_node((0, y)), "via")]
        if name == "only_turn":
            builder.add_relation([*members, ("w", around_id, "to")], type="restriction", restriction="only_left_turn")
        elif name in ("no_turn", "bicycle_exception"):
            tags = {"restriction": "no_straight_on"} | ({} if name == "no_turn" else {"except": "psv;bicycle"})
            builder.add_relation([*members, ("w", direct_id, "to")], tags, type="restriction")
    for index, (name, restrictions) in enumerate(VIA_WAY_CASES.items(), len(CASES)):
        add_via_way_case(builder, name, restrictions, 200 * index)
    with database_factory() as db:
        builder.load(db, tmp_path_factory.mktemp("network"))
        return read_network(db, shapely.box(9.9, 49.9, 10.1, 50.1))


@pytest.mark.parametrize(
    ("name", "direct_modes"),
    [
        ("plain", "car bike foot"),
        ("oneway", "foot"),
        ("contraflow", "bike foot"),
        ("private", ""),
        ("footway", "foot"),
        ("bollard", "bike foot"),
        ("private_gate", "foot"),
        ("no_turn", "foot"),
        ("only_turn", "foot"),
        ("bicycle_exception", "bike foot"),
    ],
)
def test_find_route_obeys_rule(network, name, direct_modes):
    start, end = (locate_way(network, f"{name} {side}") for side in ("start", "end"))
    for mode in ("car", "bike", "foot"):
        route = Router(network, build_turn_graph(network, mode)).find_route(start, end, 1000)
        assert route.length == pytest.approx(120 if mode in direct_modes else 320, rel=0.01), mode


@pytest.mark.parametrize(
    ("name", "start", "end", "expected_m"),
    [
        ("no_via", "start", "end", 320),
        ("no_via", "west", "end", 100),
        ("no_via", "start", "east", 100),
        ("no_via", "end", "start", 120),
        ("only_via", "start", "end", 320),
        ("other_from", "start", "end", 120),
        ("disconnected_via", "start", "end", 120),
        ("overlapping", "start", "end", 320),
    ],
)
def test_apply_via_way_restrictions_bans_only_whole_sequence(network, name, start, end, expected_m):
    router = Router(network, apply_via_way_restrictions(network, build_turn_graph(network, "car"), "car"))
    route = router.find_route(locate_way(network, f"{name} {start}"), locate_way(network, f"{name} {end}"), 1000)
    assert route.length == pytest.approx(expected_m, rel=0.01)


def test_find_route_returns_none_beyond_max_length(network):
    assert Router(network, build_turn_graph(network, "car")).find_route(Position(0, 10), Position(3, 10), 100) is None


def test_find_route_equals_dijkstra(network):
    """Edges 0 to 3 are the plain block, whose parallel edges differ, so the matrix leaves out the longer one."""
    edges = [0, 1, 3]
    matrix = csr_array((network.lengths[edges], network.edge_nodes[edges].T), (network.node_count,) * 2)
    distances = csgraph.dijkstra(matrix, directed=False)
    router, generator = Router(network, build_turn_graph(network, "foot")), np.random.default_rng(0)
    for pair in generator.integers(4, size=(50, 2)):
        offsets = generator.random(2) * network.lengths[pair]
        to_nodes = np.column_stack([offsets, network.lengths[pair] - offsets])
        expected = (to_nodes[0, :, None] + distances[np.ix_(*network.edge_nodes[pair])] + to_nodes[1]).min()
        if pair[0] == pair[1]:
            expected = min(expected, abs(offsets[0] - offsets[1]))
        assert router.find_route(*map(Position, pair, offsets, strict=True), 1000).length == pytest.approx(expected)
