"""Applies the turn restrictions whose via members are ways, by copying the arcs that they pass."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from osmq.network.graph import Network, ViaWayRestriction, expand_ranges
from osmq.network.turns import TurnGraph

type ArcPath = tuple[int, ...]


def apply_via_way_restrictions(network: Network, graph: TurnGraph, mode: str) -> TurnGraph:
    """Return `graph` with one more arc for each partial match of a restriction, and without the banned turns.

    The added arcs are the states of an Aho-Corasick automaton, so restrictions may overlap.
    """
    banned_targets = _find_banned_targets(network, graph, mode)
    if not banned_targets:
        return graph
    arc_count = len(graph.is_open)
    prefixes = sorted({path[:length] for path in banned_targets for length in range(2, len(path) + 1)})
    states = {path[:1]: path[0] for path in banned_targets}
    states |= {prefix: arc_count + index for index, prefix in enumerate(prefixes)}
    original_arcs = np.append(np.arange(arc_count), np.array([prefix[-1] for prefix in prefixes], int))
    turn_counts = np.diff(graph.turn_offsets)[original_arcs]
    turns = expand_ranges(graph.turn_offsets[original_arcs], turn_counts)
    offsets, targets = np.append(0, np.cumsum(turn_counts)), graph.turn_targets[turns]
    is_allowed = np.ones(len(turns), bool)
    for path, state in states.items():
        suffixes = [path[start:] for start in range(len(path))]
        for turn in range(offsets[state], offsets[state + 1]):
            target = int(targets[turn])
            is_allowed[turn] = not any(target in banned_targets.get(suffix, ()) for suffix in suffixes)
            targets[turn] = next((states[key] for suffix in suffixes if (key := (*suffix, target)) in states), target)
    return TurnGraph(
        graph.is_open[original_arcs],
        graph.is_restricted[original_arcs],
        graph.tail_nodes[original_arcs],
        graph.head_nodes[original_arcs],
        np.append(0, np.cumsum(is_allowed))[offsets],
        targets[is_allowed],
        graph.is_turn_restricted[turns][is_allowed],
        original_arcs,
    )


def _find_banned_targets(network: Network, graph: TurnGraph, mode: str) -> dict[ArcPath, set[int]]:
    """Return the arcs that may not follow each path. A restriction whose ways cannot be travelled is ignored."""
    banned_targets = defaultdict[ArcPath, set[int]](set)
    way_ids = network.edges["way_id"]
    for restriction in network.via_way_restrictions:
        if restriction.mode != mode:
            continue
        starts, ends = (np.searchsorted(way_ids, restriction.from_way_ids, side) for side in ("left", "right"))
        for from_arc in expand_ranges(2 * starts, 2 * (ends - starts)).tolist():
            for path, to_arcs in _iter_paths(way_ids, graph, restriction, (from_arc,)):
                if not restriction.is_mandatory:
                    banned_targets[path] |= to_arcs
                    continue
                for length, allowed_arcs in enumerate([*({arc} for arc in path[1:]), to_arcs], 1):
                    banned_targets[path[:length]] |= _get_targets(graph, path[length - 1]) - allowed_arcs
    return banned_targets


def _iter_paths(
    way_ids: np.ndarray, graph: TurnGraph, restriction: ViaWayRestriction, path: ArcPath
) -> Iterator[tuple[ArcPath, set[int]]]:
    """Yield each extension of `path` along all via ways, with the arcs of the `to` ways that follow it."""
    edges = [arc // 2 for arc in path]
    targets = [arc for arc in sorted(_get_targets(graph, path[-1])) if arc // 2 not in edges]
    to_arcs = {arc for arc in targets if way_ids[arc // 2] in restriction.to_way_ids}
    if to_arcs and {*way_ids[edges[1:]].tolist()} == {*restriction.via_way_ids}:
        yield path, to_arcs
        return
    for arc in targets:
        # A via way is entered once, which bounds the number of paths.
        way_id = way_ids[arc // 2]
        if way_id in restriction.via_way_ids and (way_id == way_ids[edges[-1]] or way_id not in way_ids[edges]):
            yield from _iter_paths(way_ids, graph, restriction, (*path, arc))


def _get_targets(graph: TurnGraph, arc: int) -> set[int]:
    return {*graph.turn_targets[graph.turn_offsets[arc] : graph.turn_offsets[arc + 1]].tolist()}
