"""Converts faults to table rows, with their surroundings, features and impact."""

import math
from typing import Any

import numpy as np
import shapely

from osmq.db import Database, Row
from osmq.network import CLOSED, RESTRICTED
from osmq.network.graph import Network
from osmq.network.search import Position
from osmq.stages.routing.detection.faults import GROUND_LEVEL, Fault, StrandedPart
from osmq.stages.routing.detection.junctions import MAX_DETOUR_M
from osmq.stages.routing.impact import compute_impact, estimate_traffic
from osmq.stages.routing.model import FAULT_TYPES, FEATURE_NAMES

# The length before an end over which its direction is measured.
_HEADING_LENGTH_M = 10.0
# Mappers rarely close a wider gap: it is visible in an editor, so it is usually intended.
_NARROW_GAP_M = 3.0
_STREET_HIGHWAYS = ("residential", "pedestrian", "unclassified", "living_street", "tertiary")


def build_part_columns(network: Network, parts: list[StrandedPart], tile: shapely.Geometry) -> dict[str, list[Any]]:
    rows = [
        {
            "mode": part.mode,
            "way_ids": np.unique(network.edges["way_id"][part.edges]).tolist(),
            "extent": network.projection.to_degrees(network.compute_box(part.edges)),
        }
        for part in parts
    ]
    return _transpose_rows([row for row in rows if tile.intersects(row["extent"])])


def build_fault_columns(
    db: Database, network: Network, faults: list[Fault], tile: shapely.Geometry
) -> dict[str, list[Any]]:
    """Return the columns of routing_faults for the `faults` whose extent intersects `tile`."""
    pairs = [(fault, row) for fault in faults if tile.intersects((row := _build_row(network, fault))["extent"])]
    if not pairs:
        return {}
    contexts = db.execute_script(
        "routing/describe_surroundings",
        **_transpose_rows(
            [
                {name: row[name] for name in ("way_id", "other_way_id", "node_id", "other_node_id")}
                | {"gap": row["gap"].wkb_hex, "mode": row["modes"][0], "is_stranded": fault.part is not None}
                for fault, row in pairs
            ]
        ),
    )
    counts_by_part = _count_destinations(db, [(fault.part, row) for fault, row in pairs if fault.part])
    rows = []
    for (fault, row), context in zip(pairs, contexts, strict=True):
        if context["is_connected"]:
            continue
        traffic = min(estimate_traffic(network.edges["highway"][position.edge]) for position in fault.positions)
        counts = counts_by_part.get(fault.part, {"address_count": 0, "poi_count": 0})
        features = context | _compute_features(network, fault, row) | {"log_traffic": math.log10(traffic / 200)}
        row["features"] = [float(features[name]) for name in FEATURE_NAMES]
        rows.append(row | counts | {"impact": compute_impact(traffic, row["detour_m"], row["cut_off_m"], **counts)})
    return _transpose_rows(rows)


def _count_destinations(db: Database, pairs: list[tuple[StrandedPart, Row]]) -> dict[StrandedPart | None, Row]:
    """Count the addresses and POIs of each part once, although several faults can share it."""
    lines_by_part = {part: row["cut_off_lines"] for part, row in pairs}
    parts, lines = list(lines_by_part), [lines.wkb_hex for lines in lines_by_part.values()]
    rows = db.execute_script("routing/count_destinations", lines=lines, modes=[part.mode for part in parts])
    return {parts[row.pop("index") - 1]: row for row in rows}


def _build_row(network: Network, fault: Fault) -> Row:
    way_id, other_way_id = (int(network.edges["way_id"][fault.positions[index].edge]) for index in (0, -1))
    node_id, other_node_id = (network.find_nearest_node_id(*fault.positions[index]) for index in (0, -1))
    gap = shapely.LineString([_get_point(network, fault.positions[index]) for index in (0, -1)])
    edges = fault.part.edges if fault.part else np.zeros(0, int)
    cut_off_way_ids = np.unique(network.edges["way_id"][edges]).tolist()
    mode = fault.part.mode if fault.part else fault.modes[0]
    detour = fault.detours.get(mode)
    match fault.type:
        case "island":
            subject = f"way/{cut_off_way_ids[0]}#island"
        case "trap":
            subject = f"way/{way_id}#trap"
        case _:
            subject = f"way/{way_id}#node-{node_id}-way-{other_way_id}"
    to_degrees = network.projection.to_degrees
    return {
        "subject": subject,
        "fault_type": fault.type,
        "modes": [mode, *(other_mode for other_mode in fault.modes if other_mode != mode)],
        "way_id": way_id,
        "other_way_id": other_way_id,
        "node_id": node_id,
        "other_node_id": other_node_id,
        "gap_m": gap.length,
        "detour_m": detour.length if detour else None,
        "problem": fault.part.problem if fault.part else None,
        "cut_off_way_ids": cut_off_way_ids,
        "cut_off_m": float(network.lengths[edges].sum()),
        "oneway_edit": fault.oneway_edit,
        "gap": to_degrees(gap if gap.length > 0.01 else shapely.get_point(gap, 0)),
        "detour": to_degrees(detour.simplify(1)) if detour else None,
        "cut_off_lines": to_degrees(shapely.multilinestrings(network.lines[edges])) if len(edges) else None,
        "extent": _compute_extent(network, np.append(network.lines[edges], gap)),
    }


def _compute_features(network: Network, fault: Fault, row: Row) -> dict[str, float]:
    """Return the features that the network determines."""
    own, other = (
        {name: column[fault.positions[index].edge] for name, column in network.edges.items()} for index in (0, -1)
    )
    mode, has_target, is_junction = row["modes"][0], fault.type != "trap", fault.type not in ("island", "trap")
    if is_junction:
        nodes = np.array([] if fault.end_node is None else [fault.end_node], int)
        is_joined_otherwise = (network.node_degrees[nodes] > 1).any()
    else:
        assert fault.part
        nodes, degrees = np.unique(network.edge_nodes[fault.part.edges], return_counts=True)
        # An island that pedestrians cannot reach either is physically separate.
        is_separate = fault.type == "trap" or {"car", "foot"} <= {*fault.modes}
        border_nodes = nodes[network.node_degrees[nodes] > degrees]
        is_joined_otherwise = not is_separate and _has_closed_neighbor(network, border_nodes, mode)
    return {f"is_{fault_type}": fault.type == fault_type for fault_type in FAULT_TYPES} | {
        "log_end_gap": (fault.type == "end") * math.log1p(row["gap_m"]),
        "end_gap_excess": (fault.type == "end") * max(row["gap_m"] - _NARROW_GAP_M, 0),
        "log_island_gap": (fault.type == "island") * math.log1p(row["gap_m"] / 10),
        "island_alignment": _compute_island_alignment(network, fault) if fault.type == "island" else 0,
        "is_street_island": fault.type == "island" and own["highway"] in _STREET_HIGHWAYS,
        "is_restriction_trap": fault.type == "trap" and fault.oneway_edit is None,
        "is_service_end": fault.type in ("end", "island") and own["highway"] == "service",
        "log_detour": 0 if fault.part else math.log10(max(row["detour_m"] or MAX_DETOUR_M, 10) / 200),
        "is_stranded": is_junction and fault.part is not None,
        "log_cut_off_length": math.log10(max(row["cut_off_m"], 10) / 200) if fault.part else 0,
        "is_for_cars": "car" in fault.modes,
        "is_track_or_path": own["highway"] in ("track", "path"),
        "is_named": own["name"] is not None,
        "is_same_name": has_target and own["name"] is not None and own["name"] == other["name"],
        "is_same_highway": has_target and own["highway"] == other["highway"],
        "is_oneway": has_target and own[f"{mode}_oneway"] != 0,
        "is_driveway": own["is_driveway"] or other["is_driveway"],
        "is_private": RESTRICTED in (own[f"{mode}_access"], other[f"{mode}_access"]),
        "is_other_level": own["level"] != other["level"],
        "is_off_ground": GROUND_LEVEL not in (own["level"], other["level"]),
        "has_steps": "steps" in (own["highway"], other["highway"]),
        "is_target_area": other["is_area"] or other["highway"] == "platform",
        "is_target_end": has_target and _is_dead_end(network, fault.positions[-1]),
        "alignment": _compute_alignment(network, fault) if fault.type == "end" else 0,
        "is_joined_otherwise": is_joined_otherwise,
        "has_barrier_node": network.nodes["is_barrier"][nodes].any(),
        "is_marked_dead_end": is_junction and (own["has_no_exit"] or network.nodes["is_turning_circle"][nodes].any()),
    }


def _has_closed_neighbor(network: Network, nodes: np.ndarray, mode: str) -> bool:
    """Return whether one of `nodes` is a barrier for `mode`, or is on an edge that is closed to it."""
    edges = network.line_index.query(shapely.points(network.nodes["coordinates"][nodes]))[1]
    closed_edges = edges[network.edges[f"{mode}_access"][edges] == CLOSED]
    is_blocked = network.nodes[f"{mode}_access"][nodes] == CLOSED
    return bool(is_blocked.any() or np.isin(network.edge_nodes[closed_edges], nodes).any())


def _is_dead_end(network: Network, position: Position) -> bool:
    distances = np.array([position.offset_m, network.lengths[position.edge] - position.offset_m])
    return bool(((network.node_degrees[network.edge_nodes[position.edge]] == 1) & (distances < 1)).any())


def _compute_island_alignment(network: Network, fault: Fault) -> float:
    """Return 0 if the link continues a dead end of the island, and down to -1 if it leaves the island sideways."""
    return max(_compute_alignment(network, fault), -1) if _is_dead_end(network, fault.positions[0]) else -1


def _compute_alignment(network: Network, fault: Fault) -> float:
    """Return the cosine of the angle between an end's direction and its gap, minus 1: 0 if it points at its target."""
    start, target = fault.positions
    previous = Position(start.edge, max(start.offset_m - _HEADING_LENGTH_M, 0) if start.offset_m else _HEADING_LENGTH_M)
    heading, gap = np.diff([_get_point(network, position) for position in (previous, start, target)], axis=0)
    norm = math.hypot(*heading) * math.hypot(*gap)
    return heading @ gap / norm - 1 if norm > 0.5 else 0.0


def _get_point(network: Network, position: Position) -> np.ndarray:
    return shapely.get_coordinates(network.lines[position.edge].interpolate(position.offset_m))[0]


def _compute_extent(network: Network, lines: np.ndarray) -> shapely.Geometry:
    bounds = shapely.total_bounds(lines) + np.array([-1, -1, 1, 1])
    return shapely.box(*(bounds / np.tile(network.projection.scale, 2)))


def _transpose_rows(rows: list[Row]) -> dict[str, list[Any]]:
    return {name: [row[name] for row in rows] for name in rows[0]} if rows else {}
