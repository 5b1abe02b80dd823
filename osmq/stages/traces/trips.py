"""Divides a matched trace into trips, whose length `detours` compares with the shortest route."""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import shapely

from osmq.db import Row
from osmq.stages.traces.hmm.matcher import build_line
from osmq.stages.traces.hmm.viterbi import OFF_NETWORK
from osmq.stages.traces.passes import MatchedPart

# The area in which a shorter route can lie grows with the square of the length, so a longer trace is divided.
MAX_TRIP_SLICE_COUNT = 10
MIN_TRIP_LENGTH_M = 500.0
MAX_OFF_NETWORK_FRACTION = 0.2
# A trip starts and ends on edges below this mode penalty, since a router would not start on a sidewalk or on steps.
MAX_END_PENALTY = 0.5
# The ends of a round trip are closer than this fraction of its length.
MAX_ROUND_TRIP_FRACTION = 0.25


def iter_trips(matched_part: MatchedPart) -> Iterator[tuple[range, Row]]:
    """Yield each trip's slice indices and row. All trips of a trace that returns to its start are round trips."""
    matcher, part, route = matched_part.matcher, matched_part.part, matched_part.route
    is_permitted = np.append(
        (matcher.graph.violation == 0) & np.repeat(matcher.edges.mode_penalty < MAX_END_PENALTY, 2), False
    )
    is_loop = math.dist(part.xy[0], part.xy[-1]) < MAX_ROUND_TRIP_FRACTION * route.bounds[-1]
    trip_count = math.ceil(len(part.slice_ids) / MAX_TRIP_SLICE_COUNT)
    for low, high in pairwise(np.linspace(0, len(part.slice_ids), trip_count + 1).round().astype(int)):
        legs = route.clip_legs(*route.progress[part.slice_boundaries[[low, high]]])
        if not len(permitted_indices := np.flatnonzero(is_permitted[legs["arc"]])):
            continue
        legs = legs[permitted_indices[0] : permitted_indices[-1] + 1]
        lengths_m = legs["end"] - legs["start"]
        length_m = lengths_m.sum()
        if (
            length_m < MIN_TRIP_LENGTH_M
            or lengths_m[legs["arc"] == OFF_NETWORK].sum() > MAX_OFF_NETWORK_FRACTION * length_m
        ):
            continue
        ends = np.array([build_line(matcher.graph, legs[:1])[0], build_line(matcher.graph, legs[-1:])[-1]])
        row = {
            "trip_id": part.slice_ids[low],
            "start_way_id": matcher.edges.way_id[legs["arc"][0] >> 1],
            "end_way_id": matcher.edges.way_id[legs["arc"][-1] >> 1],
            "length_m": length_m,
            "is_round_trip": bool(is_loop or math.dist(*ends) < MAX_ROUND_TRIP_FRACTION * length_m),
            "ends": shapely.linestrings(matcher.projection.unproject_points(ends)),
        }
        yield range(low, high), row
