"""Reads the part of the shared network near some traces as the matcher's edges."""

from collections.abc import Sequence

import numpy as np
import shapely

from osmq.db import Database
from osmq.network import PUBLIC
from osmq.network.graph import Network, Projection, expand_ranges
from osmq.network.reader import build_network
from osmq.network.turns import find_banned_turns
from osmq.stages.traces.hmm.graph import Edges

_WAY_COLUMNS = ("way_id", "seq", "oneway", "is_closed", "mode_penalty", "max_kmh", "is_sidewalk", "is_street")
_WORLD = "SRID=4326;POLYGON((-180 -90, -180 90, 180 90, 180 -90, -180 -90))"


def read_edges(db: Database, mode: str, trace_ids: Sequence[int] | None) -> Edges:
    """Return the edges near `trace_ids`, or those of the whole map for None."""
    cells = [_WORLD]
    if trace_ids is not None:
        cells = db.read_columns("osmq_internal.list_trace_cells", arguments=[trace_ids])["cell"].tolist()
    ways = db.read_columns("osmq_internal.list_trace_ways", arguments=[mode, cells])
    boxes = [*cells, *filter(None, ways.pop("overhang"))]
    barriers = db.read_columns("osmq_internal.list_trace_barriers", arguments=[boxes])
    # The matcher has its own projection, which is continuous at 180°, so the vertices stay in degrees.
    network = build_network(db, ways, barriers, Projection(0), np.copy)
    if network is None:
        names = (*_WAY_COLUMNS, "source", "target", "vertex_counts")
        return Edges(
            **dict.fromkeys(names, np.empty(0, int)), lonlat=np.empty((0, 2)), banned_turns=np.empty((0, 2), int)
        )
    is_target = network.edges["is_target"]
    first_vertices, last_vertices = network.edge_vertices[is_target].T
    vertex_counts = last_vertices - first_vertices + 1
    is_target_arc = np.repeat(is_target, 2)
    banned_turns = _list_banned_turns(network, mode, np.flatnonzero(is_target_arc))
    return Edges(
        **{name: network.edges[name][is_target] for name in _WAY_COLUMNS},
        source=network.vertex_node_ids[first_vertices],
        target=network.vertex_node_ids[last_vertices],
        vertex_counts=vertex_counts,
        lonlat=network.vertex_coordinates[expand_ranges(first_vertices, vertex_counts)],
        banned_turns=(np.cumsum(is_target_arc) - 1)[banned_turns],
    )


def build_edge_lines(edges: Edges, indices: np.ndarray) -> np.ndarray:
    """Return a LineString in degrees for each of the edges at `indices`."""
    counts = edges.vertex_counts[indices]
    vertices = expand_ranges(np.cumsum(edges.vertex_counts)[indices] - counts, counts)
    return shapely.linestrings(edges.lonlat[vertices], indices=np.repeat(np.arange(len(indices)), counts))


def _list_banned_turns(network: Network, mode: str, arcs: np.ndarray) -> np.ndarray:
    """Return the pairs of `arcs` that pass a barrier or violate a turn restriction, whether or not they are open."""
    tail_nodes = network.edge_nodes.ravel()
    arcs_by_tail = arcs[np.argsort(tail_nodes[arcs], kind="stable")]
    starts, ends = (tail_nodes[arcs_by_tail].searchsorted(tail_nodes[arcs ^ 1], side) for side in ("left", "right"))
    sources, targets = np.repeat(arcs, ends - starts), arcs_by_tail[expand_ranges(starts, ends - starts)]
    is_blocked = (network.nodes[f"{mode}_access"][tail_nodes[targets]] != PUBLIC) & (sources != targets ^ 1)
    return np.column_stack([sources, targets])[is_blocked | find_banned_turns(network, mode, sources, targets)]
