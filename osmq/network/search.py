"""Shortest routes between positions on edges."""

import heapq
from typing import NamedTuple

import numpy as np
import shapely
from numba import njit

from osmq.network.graph import Network
from osmq.network.turns import TurnGraph

# Without this cost, a route would avoid every turn restriction by a U-turn at the next node.
_U_TURN_COST_M = 200.0


class Position(NamedTuple):
    edge: int
    offset_m: float


class Router:
    def __init__(self, network: Network, graph: TurnGraph) -> None:
        self._network, self._graph = network, graph
        self._lengths = network.lengths[graph.original_arcs // 2]
        self._tail_coordinates = network.nodes["coordinates"][graph.tail_nodes]
        sources, targets = graph.original_arcs[graph.turn_sources], graph.original_arcs[graph.turn_targets]
        self._turn_costs = _U_TURN_COST_M * (sources == targets ^ 1)
        is_restricted = graph.is_turn_restricted | graph.is_restricted[graph.turn_targets]
        self._public_turn_costs = np.where(is_restricted, np.inf, self._turn_costs)
        # The search reuses these arrays, so its time does not depend on the size of the network.
        self._costs, self._parents = np.full(len(self._lengths), np.inf), np.zeros(len(self._lengths), np.int64)

    def find_route(self, start: Position, end: Position, max_length_m: float) -> shapely.LineString | None:
        """Return the shortest route, or None. It uses restricted ways only if it starts or ends on one."""
        graph = self._graph
        (start_arcs, start_offsets), (end_arcs, end_offsets) = self._list_arcs(start), self._list_arcs(end)
        direct_route = None
        if start.edge == end.edge and (start_offsets <= end_offsets).any():
            direct_route = shapely.LineString(self._slice_edge(start.edge, start.offset_m, end.offset_m))
        is_private = graph.is_restricted[2 * start.edge] or graph.is_restricted[2 * end.edge]
        arcs = _search_arcs(
            (graph.turn_offsets, graph.turn_targets, self._turn_costs if is_private else self._public_turn_costs),
            (graph.original_arcs, self._lengths, self._tail_coordinates, self._costs, self._parents),
            (start_arcs, start_offsets, end_arcs, end_offsets),
            self._slice_edge(end.edge, end.offset_m, end.offset_m)[0],
            float(max_length_m if direct_route is None else direct_route.length),
        )
        if not arcs:
            return direct_route
        first_arc, *inner_arcs, last_arc = graph.original_arcs[arcs]
        parts = [self._slice_edge(start.edge, start.offset_m, 0 if first_arc % 2 else self._lengths[first_arc])]
        for arc in inner_arcs:
            first, last = self._network.edge_vertices[arc // 2]
            parts.append(self._network.vertex_coordinates[first : last + 1][:: -1 if arc % 2 else 1])
        parts.append(self._slice_edge(end.edge, self._lengths[last_arc] if last_arc % 2 else 0, end.offset_m))
        return shapely.linestrings(np.concatenate(parts))

    def _list_arcs(self, position: Position) -> tuple[np.ndarray, np.ndarray]:
        """Return the open arcs through `position`, and its distance from the tail of each."""
        arcs = 2 * position.edge + np.arange(2)
        offsets = np.array([position.offset_m, self._lengths[arcs[0]] - position.offset_m])
        return arcs[self._graph.is_open[arcs]], offsets[self._graph.is_open[arcs]]

    def _slice_edge(self, edge: int, start_m: float, end_m: float) -> np.ndarray:
        vertices, offsets = self._network.get_vertices(edge)
        inner = offsets[(offsets > min(start_m, end_m)) & (offsets < max(start_m, end_m))]
        samples = [start_m, *(inner if start_m < end_m else inner[::-1]), end_m]
        return np.array(
            [np.interp(samples, offsets, axis) for axis in self._network.vertex_coordinates[vertices].T]
        ).T.copy()


@njit(cache=True, nogil=True)
def _search_arcs(turns: tuple, arcs: tuple, endpoints: tuple, goal: np.ndarray, max_cost: float) -> list[int]:
    """Run A* on the cost of reaching each arc's tail. Return the arcs of the best route, or an empty list."""
    turn_offsets, turn_targets, turn_costs = turns
    original_arcs, lengths, tail_coordinates, costs, parents = arcs
    start_arcs, start_offsets, end_arcs, end_offsets = endpoints
    # A start arc is queued as its complement, because the route may also enter it later.
    queue = [(0.0, -start_offsets[index], ~start_arcs[index]) for index in range(len(start_arcs))]
    heapq.heapify(queue)
    visited_arcs = []
    best_cost, best_arc = max_cost, -1
    while queue:
        estimate, cost, entry = heapq.heappop(queue)
        if estimate >= best_cost:
            break
        if entry >= 0 and cost > costs[entry]:
            continue
        for index in range(len(end_arcs)):
            if entry >= 0 and original_arcs[entry] == end_arcs[index] and cost + end_offsets[index] < best_cost:
                best_cost, best_arc = cost + end_offsets[index], entry
        arc = max(entry, ~entry)
        for turn in range(turn_offsets[arc], turn_offsets[arc + 1]):
            target, target_cost = turn_targets[turn], cost + lengths[arc] + turn_costs[turn]
            if target_cost < costs[target]:
                costs[target], parents[target] = target_cost, entry
                visited_arcs.append(target)
                distance = np.hypot(tail_coordinates[target, 0] - goal[0], tail_coordinates[target, 1] - goal[1])
                heapq.heappush(queue, (target_cost + distance, target_cost, target))
    for arc in visited_arcs:
        costs[arc] = np.inf
    route = []
    while best_arc >= 0:
        route.append(best_arc)
        best_arc = parents[best_arc]
    if route:
        route.append(~best_arc)
    return route[::-1]
