"""Runs Valhalla and fastmm for traces_matching.py, in their own Python 3.12: pip install pyvalhalla fastmm numpy."""

import json
import os
import pickle
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

COSTING = {"bike": "bicycle", "foot": "pedestrian", "car": "auto"}


def get_cpu_seconds() -> float:
    return time.process_time() + sum(os.times()[2:4])


def run_valhalla(job: dict[str, Any], directory: Path) -> dict[str, Any]:
    import valhalla  # noqa: PLC0415 (Python 3.12 has no lazy import)

    start_time = get_cpu_seconds()
    config = valhalla.get_config(tile_extract="", tile_dir=directory)
    config["mjolnir"]["concurrency"] = 1
    config["logging"]["type"] = ""
    config["service_limits"]["trace"].update(max_shape=100_000, max_distance=1e6)
    (directory / "config.json").write_text(json.dumps(config))
    builder = Path(valhalla.__file__).with_name("bin") / "valhalla_build_tiles"
    subprocess.run([builder, "-c", directory / "config.json", job["map"]], check=True, capture_output=True)
    actor = valhalla.Actor(config)
    prepare_seconds = get_cpu_seconds() - start_time

    settings = {
        "costing": COSTING[job["mode"]],
        "shape_match": "map_snap",
        "filters": {"attributes": ["shape", "edge.way_id", "matched.point"], "action": "include"},
    }
    shapes = [[{"lon": lon, "lat": lat} for lon, lat in points.tolist()] for points in job["degrees"]]
    requests, times = [json.dumps({"shape": shape, **settings}) for shape in shapes], []
    for _ in range(job["repeats"]):
        start_time, responses = get_cpu_seconds(), []
        for request in requests:
            try:
                responses.append(actor.trace_attributes(request))
            except RuntimeError:
                responses.append('{"shape": ""}')
        times.append(get_cpu_seconds() - start_time)
    lines = [decode_polyline(json.loads(response)["shape"]) for response in responses]
    return {"prepare": prepare_seconds, "match": min(times), "lines": lines}


def decode_polyline(text: str) -> list[list[float]]:
    numbers, value, shift = [], 0, 0
    for byte in text.encode():
        value |= (byte - 63 & 31) << shift
        shift += 5
        if byte - 63 < 32:
            numbers.append(~(value >> 1) if value & 1 else value >> 1)
            value, shift = 0, 0
    return (np.cumsum(np.reshape(numbers, (-1, 2)), axis=0)[:, ::-1] / 1e6).tolist()


def run_fastmm(job: dict[str, Any], directory: Path) -> dict[str, Any]:
    import fastmm  # noqa: PLC0415

    start_time = get_cpu_seconds()
    network = fastmm.Network()
    for number, (source, target, line) in enumerate(job["arcs"]):
        network.add_edge(number, source, target, line)
    network.finalize()
    transition_mode = fastmm.TransitionMode.SHORTEST
    matcher = fastmm.FastMapMatch(
        network, transition_mode, max_distance_between_candidates=1000, cache_dir=str(directory)
    )
    prepare_seconds, times = get_cpu_seconds() - start_time, []
    trajectories = [fastmm.Trajectory.from_xy_tuples(list(map(tuple, points.tolist()))) for points in job["metres"]]
    for _ in range(job["repeats"]):
        start_time = get_cpu_seconds()
        for trajectory in trajectories:
            matcher.match(trajectory, max_candidates=8, candidate_search_radius=50, gps_error=10)
        times.append(get_cpu_seconds() - start_time)
    return {"prepare": prepare_seconds, "match": min(times)}


if __name__ == "__main__":
    peer, file = {"valhalla": run_valhalla, "fastmm": run_fastmm}[sys.argv[1]], Path(sys.argv[2])
    with tempfile.TemporaryDirectory() as directory:
        file.write_text(json.dumps(peer(pickle.loads(file.read_bytes()), Path(directory))))
