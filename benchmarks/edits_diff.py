"""Applies a real diff and a diff of injected harmful edits to a map, and runs the stages as `osmq update` does.

Andorra is the development region, which set the factors for the other stages' evidence. Liechtenstein is the test.
"""

import subprocess
import tempfile
from collections import Counter
from datetime import timedelta
from pathlib import Path

import numpy as np
import osmium
import shapely
from common import create_argument_parser, create_temporary_database
from osmium.osm import mutable
from pairs import Pair

from osmq import pipeline
from osmq.cli.output import print_table
from osmq.db import Database, Row, connect
from osmq.db.settings import change_setting, get_setting
from osmq.db.tables.edits import edit_log, edit_scores
from osmq.evaluation.edits.mutations import MUTATIONS, TEST_MUTATIONS, State, mutate_objects
from osmq.ingest import changes
from osmq.ingest.osm.load import load_map
from osmq.learn.calibration import compute_log_odds
from osmq.learn.logistic import fit_logistic_regression

PAIRS = (
    Pair("andorra", "2019-2021", "dated/andorra-2019-02.osm.pbf", "osm/andorra-2021.osm.pbf"),
    Pair("liechtenstein", "2019-2022", "dated/liechtenstein-2019-11.osm.pbf", "osm/liechtenstein-2022.osm.pbf"),
)
STAGE_NAMES = ("roadtype", "consistency", "routing", "edits")
COUNT_PER_TYPE = 20


def write_diff(db: Database, mutations: list[tuple[Row, str, State]], path: Path) -> Path:
    """Write a public diff that gives each host its damaged state, dated one day after the map."""
    timestamp = db.fetch_row("osmq.coverage")["data_date"] + timedelta(days=1)
    nodes, ways, locations = {}, {}, {}
    for host, _, state in mutations:
        fields = {"version": host["version"] + 1, "timestamp": timestamp, "visible": state.tags is not None}
        fields |= {"id": host["osm_id"], "tags": state.tags or {}}
        old_points, points = (
            shapely.get_coordinates(geom) for geom in (shapely.from_wkb(host["old_geom"]), state.geom)
        )
        if not state.refs:
            nodes[host["osm_id"]] = mutable.Node(location=tuple(points[0]), **fields)
        elif state.refs == host["old_refs"] and (is_moved := (points != old_points).any(axis=1)).any():
            locations |= {state.refs[index]: tuple(points[index]) for index in np.flatnonzero(is_moved)}
        else:
            ways[host["osm_id"]] = mutable.Way(nodes=state.refs, **fields)
    for row in db.fetch_rows("osmq_internal.list_versioned_states", [list(locations), [], []]):
        fields = {"id": row["osm_id"], "version": row["version"] + 1, "timestamp": timestamp, "tags": row["tags"]}
        nodes.setdefault(row["osm_id"], mutable.Node(location=locations[row["osm_id"]], **fields))
    with osmium.SimpleWriter(path, overwrite=True) as writer:
        for objects in (nodes, ways):
            for osm_id in sorted(objects):
                writer.add(objects[osm_id])
    return path


def apply_diffs(db: Database, earlier_path: Path, later_path: Path, directory: Path) -> list[Row]:
    """Return the scored edits, each with its `effect` and its `type`: that of its mutation, or "real"."""
    load_map(db, [earlier_path])
    change_setting(db, "edits.retention_days", 36500)
    pipeline.refresh_stages(db, STAGE_NAMES)
    real_path = directory / "real.osc"
    subprocess.run(["osmium", "derive-changes", "-O", "-o", real_path, earlier_path, later_path], check=True)
    changes.load_files(db, [real_path])
    last_real_id = db.read_columns(edit_log, columns=["edit_id"])["edit_id"].max()
    hosts = db.execute_script("evaluation/edits_list_map_hosts", max_count=100_000)
    mutations = list(mutate_objects(hosts, MUTATIONS | TEST_MUTATIONS, COUNT_PER_TYPE))
    changes.load_files(db, [write_diff(db, mutations, directory / "injected.osc")])
    pipeline.refresh_stages(db, STAGE_NAMES[:-1])
    log = db.read_columns(edit_log, columns=["edit_id", "osm_type", "osm_id"])
    effects = {
        row["edit_id"]: row["effect"] for row in db.fetch_rows("osmq_internal.list_edit_effects", [log["edit_id"]])
    }
    pipeline.ensure_stage_current(db, "edits")
    types = {(host["osm_type"], host["osm_id"]): name for host, name, _ in mutations}
    scores = {row["edit_id"]: row for row in db.fetch_rows(edit_scores)}
    return [
        scores[edit_id]
        | {"osm_type": osm_type, "effect": effects.get(edit_id)}
        | {"type": "real" if edit_id <= last_real_id else types[osm_type, osm_id]}
        for edit_id, osm_type, osm_id in zip(*log.values(), strict=True)
        if edit_id <= last_real_id or (osm_type, osm_id) in types
    ]


def print_results(edits: list[Row], threshold: float) -> None:
    subsets = {name: [row for row in edits if row["type"] == name] for name in MUTATIONS | TEST_MUTATIONS}
    subsets["trained types"] = [row for row in edits if row["type"] in MUTATIONS]
    subsets["test types"] = [row for row in edits if row["type"] in TEST_MUTATIONS]
    subsets["real edits"] = [row for row in edits if row["type"] == "real"]
    subsets["real edits of ways"] = [row for row in subsets["real edits"] if row["osm_type"] == "way"]
    effect_names = sorted({row["effect"] for row in edits if row["effect"]})
    rows = []
    for name, subset in subsets.items():
        probabilities, effects = [row["error_probability"] for row in subset], Counter(row["effect"] for row in subset)
        rows.append(
            {"edits": name, "count": len(subset), "flagged": float(np.mean(np.array(probabilities) >= threshold))}
            | {"median": float(np.median(probabilities)), "route_gaps": sum(row["aspect"] == "route" for row in subset)}
            | {effect: effects[effect] for effect in effect_names}
        )
    print_table(rows)


def print_effect_factors(edits: list[Row]) -> None:
    """Print the odds factor by which each effect separates injected from real edits, beyond the stored score."""
    names = sorted({row["effect"] for row in edits if row["effect"]})
    logits = compute_log_odds(np.array([row["error_probability"] for row in edits]))
    design = np.column_stack(
        [[[row["effect"] == name for name in names] for row in edits], logits, np.ones(len(edits))]
    )
    is_injected = np.array([row["type"] != "real" for row in edits])
    *weights, slope, _ = fit_logistic_regression(
        design, is_injected, l2_penalty=np.append(np.ones(len(names)), [0.01] * 2)
    )
    print_table(
        [
            {"effect": name, "remaining_factor": float(np.exp(weight / slope))}
            for name, weight in zip(names, weights, strict=True)
        ]
    )


def main() -> None:
    data_directory = create_argument_parser(__doc__).parse_args().shared / "data"
    for pair in PAIRS:
        with create_temporary_database() as url, connect(url) as db, tempfile.TemporaryDirectory() as directory:
            edits = apply_diffs(db, *pair.get_paths(data_directory), Path(directory))
            print(pair.name)
            print_results(edits, get_setting(db, "edits.min_probability"))
            print_effect_factors(edits)


if __name__ == "__main__":
    main()
