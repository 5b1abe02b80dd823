"""The results of the detection. Edges are indices into the network, and geometries are projected."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import shapely

from osmq.network import PUBLIC
from osmq.network.graph import Network
from osmq.network.search import Position

type FaultType = Literal["end", "overshoot", "duplicate_nodes", "crossing", "island", "trap"]

# The `level` of osmq_internal.list_network_ways for layer 0 and level 0, with no bridge or tunnel.
GROUND_LEVEL = "0 0 f f"


@dataclass(frozen=True, eq=False)
class StrandedPart:
    mode: str
    problem: Literal["island", "no_exit", "no_entry"]
    edges: np.ndarray


@dataclass
class Fault:
    type: FaultType
    # The position on the main way and, except for a trap, the one to which it would be connected.
    positions: list[Position]
    modes: list[str]
    part: StrandedPart | None = None
    # The index of the node at which the main way ends, if that is the fault.
    end_node: int | None = None
    # The route between the positions for each mode, or None if there is none within the search limit.
    detours: dict[str, shapely.LineString | None] = field(default_factory=dict)
    oneway_edit: Literal["reverse", "two_way"] | None = None


def is_street(network: Network) -> np.ndarray:
    """Return whether each edge is a linear highway. Other edges connect streets, but are not reported themselves."""
    highways = network.edges["highway"]
    is_other = np.logical_or.reduce([highways == value for value in ("ferry", "platform", "corridor", "elevator")])
    return ~network.edges["is_area"] & ~is_other


def is_public_street(network: Network, mode: str) -> np.ndarray:
    return is_street(network) & (network.edges[f"{mode}_access"] == PUBLIC)


def group_edges(edges: np.ndarray, labels: np.ndarray) -> list[np.ndarray]:
    """Split `edges` into one array per distinct value of `labels`."""
    order = np.argsort(labels, kind="stable")
    return np.split(edges[order], np.flatnonzero(np.diff(labels[order])) + 1) if len(edges) else []


def locate_point(network: Network, edge: int, point: shapely.Point) -> Position:
    return Position(int(edge), float(shapely.line_locate_point(network.lines[edge], point)))
