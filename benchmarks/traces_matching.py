"""The matcher beside Valhalla and fastmm: speed on three sets, or with --accuracy, routes on all Kubička records."""

import json
import pickle
import subprocess
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from common import create_argument_parser
from traces_data import TraceRecord, iter_record_networks, list_kubicka_records, list_other_records

from osmq.cli.output import print_table
from osmq.ingest.traces.cleaning import split_into_slices
from osmq.stages.traces.hmm.graph import Edges, compute_cumulative_distance, interpolate_points
from osmq.stages.traces.hmm.matcher import Matcher

MAX_DISTANCE_M = 2.0
REPETITION_COUNT = 5


def run_peer(python: Path, peer: str, job: dict[str, Any]) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as directory:
        file = Path(directory, "job")
        file.write_bytes(pickle.dumps(job))
        subprocess.run(
            [python, Path(__file__).with_name("traces_peers.py"), peer, file], check=True, stdout=subprocess.DEVNULL
        )
        return json.loads(file.read_text())


def time_matchers(python: Path, records: list[TraceRecord], edges: Edges) -> dict[str, float]:
    """Return each matcher's CPU seconds for the 1 km slices of `records`, in bike mode and with the route geometry."""
    slices = [
        trace_slice.points for record in records for trace_slice in split_into_slices(record.read_track(), "bike")
    ]
    projection, prepare_times, match_times = records[0].create_projection(), [], []
    for _ in range(REPETITION_COUNT):
        start_time = time.process_time()
        matcher = Matcher(edges, projection, "bike")
        prepare_times.append(time.process_time() - start_time)
        for points in slices:
            for line in matcher.match_fixes(projection.project_points(points), points[:, 2].copy()).route.clip_lines():
                projection.unproject_points(line)
        match_times.append(time.process_time() - start_time - prepare_times[-1])

    graph = matcher.graph
    lines = [list(map(tuple, line.tolist())) for line in np.split(graph.xy, graph.vertex_starts[1:-1])]
    arcs = [
        (int(graph.head[arc ^ 1]), int(graph.head[arc]), lines[arc >> 1][:: -1 if arc & 1 else 1])
        for arc in np.flatnonzero((graph.violation == 0) & (np.repeat(graph.length, 2) > 0)).tolist()
    ]
    degrees = [points[:, :2] for points in slices]
    projected_slices = [projection.project_points(points) for points in slices]
    peers = {
        "osmq": {"prepare": min(prepare_times), "match": min(match_times)},
        "valhalla": run_peer(
            python,
            "valhalla",
            {"map": str(records[0].map_file), "mode": "bike", "degrees": degrees, "repeats": REPETITION_COUNT},
        ),
        "fastmm": run_peer(python, "fastmm", {"arcs": arcs, "metres": projected_slices, "repeats": REPETITION_COUNT}),
    }
    return {"points": sum(map(len, slices))} | {
        f"{name} {step}": peers[name][step] for name in peers for step in ("prepare", "match")
    }


def measure_speed(shared: Path, python: Path) -> None:
    records = [replace(record, mode="bike") for record in list_kubicka_records(shared) + list_other_records(shared)]
    record_sets = {
        "lille-be": [["lille-be"]],
        "kubicka, bike speed": [[f"kubicka-{number}"] for number in ("04", "08", "70", "80")],
        "heidelberg": [[f"heidelberg-{number}" for number in range(1, 6)]],
    }
    groups = [
        (name, [record for record in records if record.name in group])
        for name in record_sets
        for group in record_sets[name]
    ]
    networks = [edges for _, edges, _ in iter_record_networks([group[0] for _, group in groups])]
    costs = [(name, time_matchers(python, group, edges)) for (name, group), edges in zip(groups, networks, strict=True)]
    rows = []
    for name in record_sets:
        totals = {key: sum(cost[key] for set_name, cost in costs if set_name == name) for key in costs[0][1]}
        rows += [
            {
                "set": name,
                "matcher": matcher,
                "points_per_cpu_second": round(totals["points"] / totals[f"{matcher} match"]),
                "prepare_seconds": totals[f"{matcher} prepare"],
                "osmq_times_faster": totals[f"{matcher} match"] / totals["osmq match"],
                "with_preparing": (totals[f"{matcher} match"] + totals[f"{matcher} prepare"])
                / (totals["osmq match"] + totals["osmq prepare"]),
            }
            for matcher in ("osmq", "valhalla", "fastmm")
        ]
    print_table(rows)


def measure_unmatched_length(lines: list[np.ndarray], other_lines: list[np.ndarray]) -> tuple[float, float]:
    """Return the length of `lines`, and the part of it that is beyond MAX_DISTANCE_M of `other_lines`, in metres."""
    line_distances = [compute_cumulative_distance(line) for line in lines]
    length_m = sum(distances[-1] for distances in line_distances)
    if not length_m or not other_lines:
        return length_m, length_m
    points = np.vstack(
        [
            interpolate_points(line, distances, np.arange(2.5, distances[-1], 5.0))
            for line, distances in zip(lines, line_distances, strict=True)
        ]
    )
    other_geometry = shapely.MultiLineString(other_lines)
    shapely.prepare(other_geometry)
    return length_m, length_m * (1 - shapely.dwithin(other_geometry, shapely.points(points), MAX_DISTANCE_M).mean())


def score_route(true_route: np.ndarray, lines: list[np.ndarray]) -> dict[str, float]:
    """Return recall, precision and Newson and Krumm's mismatch: the missed plus the added length, over the true."""
    (true_m, missed_m) = measure_unmatched_length([true_route], lines)
    (matched_m, added_m) = measure_unmatched_length(lines, [true_route])
    return {
        "recall": 1 - missed_m / true_m,
        "precision": 1 - added_m / matched_m if matched_m else 0.0,
        "mismatch": (missed_m + added_m) / true_m,
    }


def measure_accuracy(shared: Path, python: Path) -> None:
    results = []
    for record, edges, _ in iter_record_networks(list_kubicka_records(shared)):
        projection = record.create_projection()
        matcher, true_route = (
            Matcher(edges, projection, record.mode),
            projection.project_points(record.read_true_route()),
        )
        routes = [
            matcher.match_fixes(projection.project_points(part), part[:, 2].copy()).route
            for part in record.read_parts()
        ]
        results.append(
            (record, "osmq", score_route(true_route, [line for route in routes for line in route.clip_lines()]))
        )
        slices = [trace_slice.points[:, :2] for trace_slice in split_into_slices(record.read_track(), record.mode)]
        whole_traces = [part[:, :2] for part in record.read_parts()]
        job = {"map": str(record.map_file), "mode": record.mode, "degrees": whole_traces + slices, "repeats": 1}
        peer_lines = run_peer(python, "valhalla", job)["lines"]
        for name, coordinate_lists in (
            ("valhalla, whole", peer_lines[: len(whole_traces)]),
            ("valhalla, slices", peer_lines[len(whole_traces) :]),
        ):
            lines = [projection.project_points(np.array(line)) for line in coordinate_lists if len(line) > 1]
            results.append((record, name, score_route(true_route, lines)))
    rows = []
    for subset in ("all", "held out"):
        for matcher_name in dict.fromkeys(name for _, name, _ in results):
            scores = [
                score
                for record, name, score in results
                if name == matcher_name and (subset == "all" or not record.for_tuning)
            ]
            means = {key: f"{np.mean([score[key] for score in scores]):.4f}" for key in scores[0]}
            rows.append({"records": f"{subset} ({len(scores)})", "matcher": matcher_name, **means})
    print_table(rows)


if __name__ == "__main__":
    parser = create_argument_parser(__doc__)
    parser.add_argument("peers", type=Path, help="a Python 3.12 with pyvalhalla, fastmm and numpy")
    parser.add_argument("--accuracy", action="store_true")
    options = parser.parse_args()
    (measure_accuracy if options.accuracy else measure_speed)(options.shared, options.peers)
