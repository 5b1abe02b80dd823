"""Fits the pretrained correction-risk model, and backtests it in five regions.

Run roadtype_model.py first: it writes the road-type models that leave out each place.
"""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely
from common import create_argument_parser, create_temporary_database, run_osmq
from pairs import HELD_OUT_DIRECTORY

from osmq.cli.output import print_table
from osmq.db import Columns, Database, connect
from osmq.evaluation.metrics import compute_auc, compute_reliability
from osmq.evaluation.trust.backtest import Backtest
from osmq.ingest.osm.load import load_map
from osmq.learn.calibration import Calibration, compute_log_odds
from osmq.pipeline import ensure_stage_current
from osmq.stages.trust.features import add_class_suspicions, get_history_end, read_tag_examples, read_tag_features
from osmq.stages.trust.model import (
    HORIZON,
    PRETRAINED_MODEL_PATH,
    RiskModel,
    load_pretrained_model,
    reduce_any_per_road,
)

# Cyberjaya is a sixth of the size of the others, and is excluded from their mean.
REGION_WEIGHTS = {
    "albany-2018": 1,
    "andorra-2017": 1,
    "maldives-2017": 1,
    "equatorial-guinea-2017": 1,
    "cyberjaya-2017": 0.4,
}
LATER_MAPS = {"andorra-2017": "osm/andorra-2021.osm.pbf", "maldives-2017": "dated/maldives-2023-05.osm.pbf"}
# Just before the earliest backtest starts, so that no test period is in the training data.
TRAINED_UNTIL = datetime(2015, 2, 18, tzinfo=UTC)
WINDOW_OFFSETS_IN_HORIZONS = 0.25, 0.5, 1, 1.5, 2, 2.5
CORRECTION_WEIGHT_PER_REGION = 400
MIN_CORRECTIONS_PER_WINDOW = 5
MAX_CORRECTION_WEIGHT_PER_WINDOW = 40
L2_PENALTY = 30
# Each feature's prior weight and L2 penalty.
PRIORS = {
    **{f"{key}=*": (0, L2_PENALTY) for key in ("name", "oneway", "maxspeed", "bridge", "tunnel")},
    "highway=road": (0, L2_PENALTY / 3**2),
    **{f"highway={value}": (0, L2_PENALTY) for value in ("unclassified", "residential", "service", "track", "*_link")},
    **dict.fromkeys(("oneway=-1", "irregular_name"), (0, L2_PENALTY)),
    "changed_in_region": (0.5, L2_PENALTY / 0.3**2),  # A value's rate of change should partly persist.
    **dict.fromkeys(("upload_size", "contributor_overturned", "contributor_days"), (0, L2_PENALTY / 0.5**2)),
    # The windows lack this feature, so it keeps its prior weight, which was chosen on four of the dated pairs.
    "class_suspicion": (0.75, L2_PENALTY),
}


class Window(NamedTuple):
    tags: Columns
    sample_weights: np.ndarray
    is_full: bool  # Whether it spans the whole HORIZON.


def read_windows(db: Database, region_weight: float) -> list[Window]:
    windows = []
    for offset in WINDOW_OFFSETS_IN_HORIZONS:
        start = TRAINED_UNTIL - HORIZON * offset
        tags = read_tag_examples(db, start, min(start + HORIZON, TRAINED_UNTIL))
        if (is_corrected := tags["corrected"]).sum() >= MIN_CORRECTIONS_PER_WINDOW:
            # A mass edit is one event, so a contributor's corrections weigh the square root of their count.
            correctors = np.unique_all(tags["corrected_by"][is_corrected])
            weights = np.ones(len(is_corrected))
            weights[is_corrected] = correctors.counts[correctors.inverse_indices] ** -0.5
            weights *= min(1, MAX_CORRECTION_WEIGHT_PER_WINDOW / weights[is_corrected].sum())
            windows.append(Window(tags, weights, offset >= 1))
    total_weight = sum(window.sample_weights @ window.tags["corrected"] for window in windows)
    scale = region_weight * CORRECTION_WEIGHT_PER_REGION / total_weight
    return [window._replace(sample_weights=window.sample_weights * scale) for window in windows]


def fit_model(windows_by_region: Mapping[str, list[Window]], held_out_region: str | None = None) -> RiskModel:
    windows = [window for name in windows_by_region if name != held_out_region for window in windows_by_region[name]]
    model = RiskModel.fit(
        {name: np.concatenate([window.tags[name] for window in windows]) for name in windows[0].tags},
        PRIORS,
        np.concatenate([window.sample_weights for window in windows]),
        np.repeat(np.arange(len(windows)), [len(window.sample_weights) for window in windows]),
        np.array([window.is_full for window in windows]),
    )
    # The sample weights bias the intercept, and a road's tags are often corrected together.
    biases = [
        compute_log_odds(reduce_any_per_road(tags, tags["corrected"]).mean())
        - compute_log_odds(model.predict_proba(tags).mean())
        for tags, _, is_full in windows
        if is_full
    ]
    return replace(model, calibration=Calibration(1.0, float(np.median(biases))))


def write_pretrained_model(model: RiskModel, databases: Mapping[str, Database]) -> None:
    coverages = {name: shapely.from_wkb(db.fetch_row("osmq.coverage")["geom"]) for name, db in databases.items()}
    content = {
        "credit": "Learned from data © OpenStreetMap contributors, ODbL 1.0",
        "regions": {name: np.round(area.point_on_surface().coords[0], 2).tolist() for name, area in coverages.items()},
        "learned_until": TRAINED_UNTIL.isoformat(),
        "model": {name: (v if name == "features" else v.round(4)).tolist() for name, v in model.to_arrays().items()},
    }
    PRETRAINED_MODEL_PATH.write_text(json.dumps(content, indent=1, ensure_ascii=False) + "\n", "utf-8")


@contextmanager
def open_past_map(history_path: Path, as_of: datetime) -> Iterator[Database]:
    """Yield the map at `as_of`, scored by the road-type stage with the model that leaves out its place."""
    os.environ["OSMQ_PRETRAINED_DIR"] = str(HELD_OUT_DIRECTORY / history_path.name.rpartition("-")[0])
    with create_temporary_database() as url:
        run_osmq(url, "ingest", "osm", history_path, "--at", as_of.isoformat())
        run_osmq(url, "refresh", "roadtype")
        with connect(url) as db:
            yield db


def print_backtests(
    databases: Mapping[str, Database], windows_by_region: Mapping[str, list[Window]], data_directory: Path
) -> None:
    rows, labels, probabilities = [], [], []
    for name, db in databases.items():
        backtest = Backtest(db)
        model = fit_model(windows_by_region, name)
        history_row, *_ = backtest.compare_methods(backtest.predict_risks(model))
        rows.append({"region": name} | history_row | {"method": "osmq, without road types"})
        with open_past_map(data_directory / f"{name}.osh.pbf", backtest.start) as start_db:
            backtest.add_class_suspicions(start_db)
        risks = backtest.predict_risks(model)
        rows += [{"region": name} | row for row in backtest.compare_methods(risks)]
        labels.append(backtest.is_corrected)
        probabilities.append(risks["correction_risk"])
        pretrained_row, *_ = backtest.compare_methods(backtest.predict_risks(load_pretrained_model()))
        rows.append({"region": name} | pretrained_row | {"method": "osmq, pretrained"})
    print("Roads two years before each file ends. In the rows 'osmq', the region is held out of training.")
    print_table(rows)
    print_table(compute_reliability(np.concatenate(labels), np.concatenate(probabilities)))
    mean_rows = []
    for method in dict.fromkeys(row["method"] for row in rows):
        method_rows = [row for row in rows if row["method"] == method and REGION_WEIGHTS[row["region"]] == 1]
        means = {metric: np.mean([row[metric] for row in method_rows]) for metric in ("auc", "auc_highway")}
        mean_rows.append({"mean of four": method} | means)
    print_table(mean_rows)


def print_later_backtest(db: Database, history_path: Path, later_path: Path, model: RiskModel) -> None:
    """Test on the period from the end of the history to a later snapshot."""
    history_end = get_history_end(db)
    old_tags = {row["way_id"]: row["tags"] for row in db.fetch_rows("osmq.roads")}
    with create_temporary_database() as url, connect(url) as later_db:
        load_map(later_db, [later_path])
        new_tags = {row["way_id"]: row["tags"] for row in later_db.fetch_rows("osmq_data.ways")}
    tags = read_tag_features(db, history_end, list(old_tags.keys() & new_tags.keys()))
    with open_past_map(history_path, history_end) as end_db:
        tags = add_class_suspicions(end_db, tags)
    risks = model.calibrate(read_tag_examples(db, history_end - HORIZON, history_end))[0].predict_risks(tags)
    pairs = zip(tags["way_id"], tags["key"], strict=True)
    is_changed = np.array([old_tags[way_id][key] != new_tags[way_id].get(key) for way_id, key in pairs])
    is_corrected = reduce_any_per_road(tags, is_changed)
    is_reclassified = reduce_any_per_road(tags, is_changed & (tags["key"] == "highway"))
    paper_scores = db.read_columns("osmq_data.road_trust", risks["way_id"])
    scores_by_method = {
        "osmq": (risks["correction_risk"], risks["highway_risk"]),
        "paper": (-paper_scores["trust"],) * 2,
        "baseline": (paper_scores["tags"],) * 2,
    }
    print(f"{history_path.name} to {later_path.name}: {is_corrected.sum()} of {len(is_corrected)} roads corrected")
    print_table(
        [
            {
                "method": name,
                "auc": compute_auc(is_corrected, scores),
                "auc_highway": compute_auc(is_reclassified, highway),
            }
            for name, (scores, highway) in scores_by_method.items()
        ]
    )


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("--write", action="store_true", help="replace the pretrained model")
    options = parser.parse_args()
    data_directory = options.shared / "data" / "osm"
    with ExitStack() as stack:
        databases = {}
        for name in REGION_WEIGHTS:
            db = databases[name] = stack.enter_context(connect(stack.enter_context(create_temporary_database())))
            load_map(db, [data_directory / f"{name}.osh.pbf"])
            ensure_stage_current(db, "trust")
        windows_by_region = {name: read_windows(db, REGION_WEIGHTS[name]) for name, db in databases.items()}
        if options.write:
            write_pretrained_model(fit_model(windows_by_region), databases)
        print_backtests(databases, windows_by_region, data_directory)
        for name, later_path in LATER_MAPS.items():
            paths = data_directory / f"{name}.osh.pbf", data_directory.parent / later_path
            print_later_backtest(databases[name], *paths, fit_model(windows_by_region, name))


if __name__ == "__main__":
    main()
