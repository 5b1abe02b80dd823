"""Compares connectivity and detours with Valhalla, an independent router. Needs `pip install pyvalhalla`."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import valhalla
from common import create_argument_parser, create_temporary_database

from osmq.cli.output import print_table
from osmq.db import connect
from osmq.ingest.osm.load import load_map
from osmq.network.graph import Network
from osmq.network.search import Position, Router
from osmq.network.turns import build_turn_graph
from osmq.network.via_ways import apply_via_way_restrictions
from osmq.stages.routing import features
from osmq.stages.routing.detection import detect_faults
from osmq.stages.routing.detection.faults import Fault, is_public_street

MAPS = ("malta-2016.osm.pbf", "london-camden-2021.osm.pbf")
COSTINGS = {"car": "auto", "bike": "bicycle", "foot": "pedestrian"}
SAMPLE_SIZE = 100
MAX_ROUTE_M = 100_000


def build_actor(path: Path, directory: Path) -> valhalla.Actor:
    config = valhalla.get_config(tile_extract="", tile_dir=directory, verbose=False)
    config["mjolnir"] |= {"concurrency": 1, "hierarchy": False, "shortcuts": False}
    (config_path := directory / "config.json").write_text(json.dumps(config))
    command = [sys.executable, "-m", "valhalla", "valhalla_build_tiles", "-c", config_path, path]
    subprocess.run(command, check=True, capture_output=True)
    return valhalla.Actor(config)


def measure_valhalla_route(actor: valhalla.Actor, network: Network, mode: str, positions: list[Position]) -> float:
    """Return the length in metres, infinity if there is no route, or NaN if Valhalla closes a way to `mode`."""
    locations = []
    for edge, offset_m in positions:
        point = network.projection.to_degrees(network.lines[edge].interpolate(offset_m))
        location = {"lon": point.x, "lat": point.y, "minimum_reachability": 0, "node_snap_tolerance": 0, "radius": 0}
        [match] = actor.locate({"locations": [location], "costing": COSTINGS[mode]})
        if network.edges["way_id"][edge] not in [candidate["way_id"] for candidate in match["edges"] or ()]:
            return np.nan
        locations.append(location | {"search_cutoff": 1})
    options = {COSTINGS[mode]: {"shortest": True, "max_hiking_difficulty": 6}}
    request = {"locations": locations, "costing": COSTINGS[mode], "costing_options": options, "directions_type": "none"}
    try:
        return 1000 * actor.route(request)["trip"]["summary"]["length"]
    except RuntimeError as error:
        if "No path" not in str(error) and "unconnected" not in str(error):
            raise
        return np.inf


def iter_edge_pairs(network: Network, faults: list[Fault], mode: str) -> Iterator[tuple[str, list[int]]]:
    """Yield the name of a sample, and the start and end edge of one of its routes."""
    is_public = is_public_street(network, mode)
    for fault in faults:
        edges = [position.edge for position in fault.positions]
        if mode not in fault.modes or not is_public[edges].all():
            continue
        if fault.type != "trap":
            yield "islands" if fault.type == "island" else "junctions", edges
        elif fault.part and fault.part.mode == mode:
            nearby = network.line_index.query(network.lines[edges[0]], "dwithin", 300)
            nearby = np.setdiff1d(nearby[is_public[nearby]], fault.part.edges)
            for edge in nearby[np.argsort(-network.lengths[nearby])[:1]]:
                yield "traps", [edges[0], edge][:: 1 if fault.part.problem == "no_exit" else -1]
    generator = np.random.default_rng(0)
    for start in generator.choice(np.flatnonzero(is_public), SAMPLE_SIZE):
        nearby = network.line_index.query(network.lines[start], "dwithin", 1000)
        yield "random", [start, generator.choice(nearby[is_public[nearby]])]


def compare_routes(
    name: str, network: Network, faults: list[Fault], actor: valhalla.Actor
) -> Iterator[dict[str, object]]:
    """Yield one row per mode and sample, and print the ways of each disagreement on connectivity to stderr."""
    for mode in COSTINGS:
        graph = apply_via_way_restrictions(network, build_turn_graph(network, mode), mode)
        router, samples = Router(network, graph), dict[str, list[list[float]]]()
        for sample, edges in iter_edge_pairs(network, faults, mode):
            if len(samples.setdefault(sample, [])) < SAMPLE_SIZE:
                start, end = positions = [Position(int(edge), network.lengths[edge] / 2) for edge in edges]
                route = router.find_route(start, end, MAX_ROUTE_M)
                lengths = [
                    np.inf if route is None else route.length,
                    measure_valhalla_route(actor, network, mode, positions),
                ]
                samples[sample].append(lengths)
                if np.isinf(lengths).sum() == np.isfinite(lengths).sum() == 1:
                    print(name, mode, sample, network.edges["way_id"][edges], np.round(lengths), file=sys.stderr)
        for sample, rows in samples.items():
            ours, theirs = np.array(rows).T
            is_routed = np.isfinite(ours) & np.isfinite(theirs)
            differences = np.abs(ours[is_routed] - theirs[is_routed])
            yield {"map": name, "mode": mode, "sample": sample, "pairs": len(rows)} | {
                "closed_in_valhalla": int(np.isnan(theirs).sum()),
                "neither": int((np.isinf(ours) & np.isinf(theirs)).sum()),
                "osmq_only": int((np.isfinite(ours) & np.isinf(theirs)).sum()),
                "valhalla_only": int((np.isinf(ours) & np.isfinite(theirs)).sum()),
                "both": int(is_routed.sum()),
                "within_10_percent": int((differences <= np.maximum(0.1 * theirs[is_routed], 5)).sum()),
            }


def main() -> None:
    directory = create_argument_parser(__doc__).parse_args().shared / "data" / "osm"
    rows = []
    for name in MAPS:
        with create_temporary_database() as url, connect(url) as db, tempfile.TemporaryDirectory() as tile_directory:
            load_map(db, [directory / name])
            [tile] = features.split_map(db)
            network = features.read_tile_network(db, tile)
            actor = build_actor(directory / name, Path(tile_directory))
            rows += compare_routes(name.partition(".")[0], network, detect_faults(network, tile)[0], actor)
    print_table(rows)


if __name__ == "__main__":
    main()
