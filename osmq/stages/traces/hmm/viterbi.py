"""Viterbi decoding. A state is a position on an arc, or off the network; costs are negative log-likelihoods."""

import math
from typing import NamedTuple

import numpy as np

from osmq.stages.traces.hmm.graph import Graph, compile_helper, compile_kernel
from osmq.stages.traces.hmm.search import (
    CANDIDATE,
    MAX_CANDIDATES,
    NO_NODE,
    Workspace,
    find_candidates,
    get_turn_penalty,
    run_dijkstra,
)

# The arc of a state or leg that is on no way.
OFF_NETWORK = -1
MAX_SKIPPED_FIXES = 4
MAX_STATES = 2 * MAX_CANDIDATES + 2
# GPS errors are correlated over about this distance, so closer fixes share the weight of one.
CORRELATION_DISTANCE_M = 20.0
# The weight of the distance between two fixes that exceeds CORRELATION_DISTANCE_M.
UNOBSERVED_WEIGHT = 0.3


class Costs(NamedTuple):
    noise_m: float = 8.0  # scale of the geometric term, a Student-t with four degrees of freedom
    detour_m: float = 7.0  # scale of the topological term
    drift_m: float = 10.0  # scale of the change in GPS error from fix to fix
    u_turn: float = 8.0
    penalty_weight: float = 1.0  # weight of the arc penalties
    violation: float = 3.0  # for entering a closed way, or a one-way in the wrong direction
    off_network_m: float = 38.0  # a fix off the network costs as much as one this far from its way
    network_exit: float = 12.0  # for leaving the network, and again for joining it
    skip: float = 7.0  # per skipped fix
    beam: float = 18.0  # states whose cost exceeds the minimum by more than this are pruned


STATE = np.dtype(
    [(name, "i4") for name in ("arc", "fix", "predecessor", "is_u_turn")]
    + [(name, "f8") for name in ("offset", "dx", "dy", "cost")]
)


@compile_helper
def _compute_emission_cost(squared_m: float, noise_m: float) -> float:
    return 2.5 * math.log1p(squared_m / (4 * noise_m * noise_m))


@compile_helper
def compute_detour_scale(costs: Costs, straight_m: float) -> float:
    return costs.detour_m + 0.1 * straight_m


@compile_kernel
def decode_states(graph: Graph, workspace: Workspace, costs: Costs, xy: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """Return the most probable state sequence. Skipped fixes have no state; `seconds` is NaN where unknown."""
    head = graph.head
    length = graph.length
    penalty = graph.penalty
    violation = graph.violation
    seconds_per_meter = graph.seconds_per_meter
    banned_starts, banned_arcs = graph.banned_starts, graph.banned_arcs
    node_labels, is_excluded = workspace.node_labels, workspace.is_excluded
    fix_count = len(xy)
    states, candidates = np.empty(fix_count * MAX_STATES, STATE), np.empty(MAX_CANDIDATES, CANDIDATE)
    emission_costs = np.empty(MAX_STATES)
    # The previous fix has states[previous_start:state_count]. `skip_source` is an older state that skips later fixes.
    previous_start, state_count, skip_source, previous_min_cost, best_state = 0, 0, -1, 0.0, -1
    off_cost = _compute_emission_cost(costs.off_network_m**2, costs.noise_m)
    for fix in range(fix_count):
        x, y = xy[fix, 0], xy[fix, 1]
        adjacent_fix = fix - 1 if fix else min(1, fix_count - 1)
        weight = min(
            1.0, max(0.25, math.hypot(x - xy[adjacent_fix, 0], y - xy[adjacent_fix, 1]) / CORRELATION_DISTANCE_M)
        )

        end = state_count
        for index in range(find_candidates(graph, x, y, candidates)):
            candidate = candidates[index]
            emission_cost = weight * _compute_emission_cost(candidate.squared_distance, costs.noise_m)
            for arc in range(2 * candidate.edge, 2 * candidate.edge + 2):
                if not is_excluded[arc]:
                    state = states[end]
                    state.arc = arc
                    state.offset = length[candidate.edge] - candidate.offset if arc & 1 else candidate.offset
                    state.dx, state.dy = candidate.dx, candidate.dy
                    state.cost = math.inf if fix else costs.violation * (violation[arc] > 0)
                    emission_costs[end - state_count] = emission_cost
                    end += 1
        off_state = states[end]
        off_state.arc = OFF_NETWORK
        off_state.offset = 0.0
        off_state.dx = 0.0
        off_state.dy = 0.0
        off_state.cost = math.inf if fix else costs.network_exit / 2
        emission_costs[end - state_count] = weight * off_cost
        for target in range(state_count, end + 1):
            states[target].fix, states[target].predecessor, states[target].is_u_turn = fix, -1, 0

        for source in range(previous_start - (skip_source >= 0), state_count):
            index = skip_source if source < previous_start else source
            previous_state = states[index]
            source_cost = previous_state.cost + costs.skip * (fix - 1 - previous_state.fix)
            straight_m = math.hypot(x - xy[previous_state.fix, 0], y - xy[previous_state.fix, 1])
            # The distance between sparse fixes is penalized on and off the network alike, so neither is favored.
            unobserved_m = max(0.0, straight_m - CORRELATION_DISTANCE_M)
            off_network_cost = source_cost + off_cost * UNOBSERVED_WEIGHT * unobserved_m / CORRELATION_DISTANCE_M
            penalty_weight = costs.penalty_weight * (1 - (1 - UNOBSERVED_WEIGHT) * unobserved_m / max(straight_m, 1.0))
            if off_network_cost + costs.network_exit * (previous_state.arc != OFF_NETWORK) < off_state.cost:
                off_state.cost = off_network_cost + costs.network_exit * (previous_state.arc != OFF_NETWORK)
                off_state.predecessor = index
            if previous_state.arc == OFF_NETWORK:
                for target in range(state_count, end):
                    state = states[target]
                    cost = off_network_cost + costs.network_exit + costs.violation * (violation[state.arc] > 0)
                    if cost < state.cost:
                        state.cost, state.predecessor, state.is_u_turn = cost, index, 0
                continue

            scale, drift_scale = compute_detour_scale(costs, straight_m), costs.drift_m + 0.1 * straight_m
            elapsed_s = seconds[fix] - seconds[previous_state.fix]
            cost_margin = costs.beam - (source_cost - previous_min_cost)
            for is_u_turn in range(2 if cost_margin > costs.u_turn and not is_excluded[previous_state.arc ^ 1] else 1):
                arc = previous_state.arc ^ is_u_turn
                offset = length[arc >> 1] - previous_state.offset if is_u_turn else previous_state.offset
                remaining_m, base_cost = length[arc >> 1] - offset, source_cost + is_u_turn * costs.u_turn
                limit_m = straight_m + scale * (cost_margin - is_u_turn * costs.u_turn) / 2 - remaining_m
                search_id = run_dijkstra(graph, workspace, arc, limit_m, scale, NO_NODE) if limit_m >= 0 else -1
                for target in range(state_count, end):
                    state = states[target]
                    if base_cost >= state.cost:
                        continue
                    entry_label = node_labels[head[state.arc ^ 1]]
                    # A decreasing offset on one arc is noise, unless the arc is a ring that was traversed completely.
                    if state.arc == arc and not (
                        entry_label.search_id == search_id
                        and offset - state.offset > remaining_m + entry_label.length_m + state.offset
                    ):
                        length_m = abs(state.offset - offset) if is_u_turn else state.offset - offset
                        cost = base_cost + penalty_weight * abs(length_m) * penalty[arc]
                    elif entry_label.search_id == search_id and state.arc != entry_label.arc ^ 1:
                        length_m = remaining_m + entry_label.length_m + state.offset
                        cost = base_cost + penalty_weight * (
                            remaining_m * penalty[arc] + entry_label.penalty + state.offset * penalty[state.arc]
                        )
                        if banned_starts[entry_label.arc] < banned_starts[entry_label.arc + 1]:
                            cost += penalty_weight * get_turn_penalty(
                                banned_starts, banned_arcs, entry_label.arc, state.arc
                            )
                    else:
                        continue
                    cost += abs(length_m - straight_m) / scale + costs.violation * (
                        violation[state.arc] > violation[previous_state.arc]
                    )
                    if cost >= state.cost:
                        continue
                    cost += (
                        math.sqrt((state.dx - previous_state.dx) ** 2 + (state.dy - previous_state.dy) ** 2)
                        / drift_scale
                    )
                    speed_ratio = length_m * seconds_per_meter[state.arc >> 1] / elapsed_s if elapsed_s > 0 else 0.0
                    if speed_ratio > 1:
                        cost += weight * (1 - 1 / speed_ratio)
                    if cost < state.cost:
                        state.cost, state.predecessor, state.is_u_turn = cost, index, is_u_turn

        min_cost = math.inf
        for target in range(state_count, end + 1):
            states[target].cost += emission_costs[target - state_count]
            min_cost = min(min_cost, states[target].cost)
        if skip_source >= 0 and (
            fix - states[skip_source].fix > MAX_SKIPPED_FIXES
            or states[skip_source].cost + costs.skip * (fix - states[skip_source].fix) > min_cost + costs.beam / 2
        ):
            skip_source = -1
        if (
            skip_source < 0
            and fix
            and states[best_state].arc != OFF_NETWORK
            and min_cost - previous_min_cost > costs.skip / 2
        ):
            skip_source = best_state
        previous_start = state_count
        for target in range(previous_start, end + 1):
            # The off-network state is never pruned, as it is the only successor where a way is missing.
            if states[target].cost <= min_cost + costs.beam or target == end:
                states[state_count] = states[target]
                if states[state_count].cost == min_cost:
                    best_state = state_count
                state_count += 1
        previous_min_cost = min_cost

    path, slot = np.empty(fix_count, STATE), fix_count
    while best_state >= 0:
        slot -= 1
        path[slot] = states[best_state]
        best_state = states[best_state].predecessor
    return path[slot:]


@compile_kernel
def downsample_fixes(xy: np.ndarray, spacing_m: float) -> np.ndarray:
    """Return the indices of both ends, and of each fix that is at least `spacing_m` from the previous selected one."""
    indices, count = np.empty(len(xy), np.int64), 1
    indices[0] = 0
    for fix in range(1, len(xy)):
        last = indices[count - 1]
        if (xy[fix, 0] - xy[last, 0]) ** 2 + (xy[fix, 1] - xy[last, 1]) ** 2 >= spacing_m**2 or fix == len(xy) - 1:
            indices[count] = fix
            count += 1
    return indices[:count]
