"""Builds the routing stage's pretrained model from the dated pairs, and backtests the models that leave out a place."""

import json
from collections.abc import Mapping
from itertools import chain
from pathlib import Path

import numpy as np
from common import create_argument_parser, create_temporary_database
from pairs import HELD_OUT_DIRECTORY, PAIRS, Pair
from sqlalchemy import update

from osmq import paths, pipeline
from osmq.cli.output import print_table
from osmq.db import Database, connect
from osmq.db.tables.findings import findings
from osmq.db.tables.map import ways
from osmq.db.tables.routing import routing_faults
from osmq.db.tables.state import settings
from osmq.evaluation import metrics
from osmq.ingest.osm.load import load_map
from osmq.stages.routing.model import FEATURE_NAMES, PRETRAINED_FILE_NAME, ConfidenceModel, stack_features

type Examples = dict[str, np.ndarray]

TOP_COUNT = 25
# The default of the setting routing.min_confidence.
MIN_CONFIDENCE = 0.4
# Periods that no model is trained on, and whose results changed no rule, feature or threshold.
TEST_PAIRS = (
    Pair("albany", "2011-2014", "osm/albany-2018.osh.pbf@2011-06-01", "osm/albany-2018.osh.pbf@2014-06-01"),
    Pair("maldives", "2014-2017", "osm/maldives-2017.osh.pbf@2014-06-01", "osm/maldives-2017.osh.pbf@2018-01-01"),
)


def collect_examples(db: Database, later_db: Database) -> Examples:
    """Return every candidate in `db` whose main way is in `later_db`, with what mappers did to it."""
    db.execute(update(settings).filter_by(name="routing.min_confidence").values(value=0))
    for database in (db, later_db):
        pipeline.ensure_stage_current(database, "routing")
    faults = {row["subject"]: row for row in db.fetch_rows(routing_faults)}
    rows = db.fetch_rows(findings, stage="routing", state="open")
    with later_db.transaction() as transaction:
        transaction.force_rollback = True
        later_db.delete_rows(findings)
        for row in rows:
            values = {column.name: row[column.name] for column in findings.columns if not column.computed}
            later_db.execute(findings.insert().values(values))
        fixed_ids = {row["finding_id"] for row in later_db.fetch_rows("osmq_internal.routing_fixed")}
    member_ids = [[int(member.partition("/")[2]) for member in row["members"]] for row in rows]
    earlier_ways, later_ways = (_read_ways(database, [*chain(*member_ids)]) for database in (db, later_db))
    is_fixed = np.array([row["finding_id"] in fixed_ids for row in rows], bool)
    is_edited = [any(later_ways.get(key, earlier_ways[key]) != earlier_ways[key] for key in ids) for ids in member_ids]
    examples = {name: np.array([row[name] for row in rows]) for name in ("subject", "kind", "impact")}
    examples["features"] = stack_features([faults[row["subject"]]["features"] for row in rows])
    examples |= {"is_fixed": is_fixed, "is_decided": is_fixed | np.array(is_edited, bool)}
    is_kept = is_fixed | np.array([row["osm_id"] in later_ways for row in rows], bool)
    return {name: column[is_kept] for name, column in examples.items()}


def _read_ways(db: Database, way_ids: list[int]) -> dict[int, tuple]:
    columns = db.read_columns(ways, way_ids, ["way_id", "tags", "node_ids"])
    return {int(key): (tags, node_ids.tolist()) for key, tags, node_ids in zip(*columns.values(), strict=True)}


def fit_model(examples_by_pair: Mapping[Pair, Examples], path: Path) -> ConfidenceModel:
    """Fit a model on the examples, and write it to `path`."""
    parts = list(examples_by_pair.values())
    columns = [np.concatenate([part[name] for part in parts]) for name in ("features", "is_fixed", "is_decided")]
    groups = np.repeat(np.arange(len(parts)), [len(part["is_fixed"]) for part in parts])
    model = ConfidenceModel.fit(*columns, groups)
    content = {
        "places": sorted({pair.place for pair in examples_by_pair}),
        "example_count": len(groups),
        "weights": dict(zip(FEATURE_NAMES, model.weights.round(3).tolist(), strict=True)),
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content, indent=2) + "\n")
    return model


def compute_stratified_auc(labels: np.ndarray, scores: np.ndarray, groups: np.ndarray) -> float:
    """Return the AUC over the pairs of rows that have the same value in `groups`."""
    is_pair = labels[:, None] & ~labels & (groups[:, None] == groups)
    return float((np.sign(scores[:, None] - scores)[is_pair].mean() + 1) / 2) if is_pair.any() else np.nan


def summarize_examples(name: str, examples: Examples) -> dict[str, object]:
    is_fixed, is_decided, confidence = examples["is_fixed"], examples["is_decided"], examples["confidence"]
    is_reported, is_top = confidence >= MIN_CONFIDENCE, examples["is_top"]
    return {
        "subset": name,
        "candidates": len(is_fixed),
        "fixed": int(is_fixed.sum()),
        "reported": int(is_reported.sum()),
        "reported_fixed": int((is_reported & is_fixed).sum()),
        "top": int(is_top.sum()),
        "top_fixed": int((is_top & is_fixed).sum()),
        "top_decided": int((is_top & is_decided).sum()),
        "auc": metrics.compute_auc(is_fixed, confidence),
        "auc_within_maps": compute_stratified_auc(is_fixed, confidence, examples["pair"]),
        "mean_confidence": float(confidence[is_reported & is_decided].mean()),
        "fixed_if_decided": float(is_fixed[is_reported & is_decided].mean()),
    }


def build_models(examples_by_pair: Mapping[Pair, Examples]) -> None:
    """Write the models, and add each pair's held-out `confidence` to its examples."""
    training_examples = {pair: examples_by_pair[pair] for pair in PAIRS}
    fit_model(training_examples, paths.PACKAGE_DIRECTORY / "stages" / "routing" / "data" / PRETRAINED_FILE_NAME)
    for pair, examples in examples_by_pair.items():
        other_examples = {other: part for other, part in training_examples.items() if other.place != pair.place}
        model = fit_model(other_examples, HELD_OUT_DIRECTORY / pair.place / "routing" / PRETRAINED_FILE_NAME)
        confidence = examples["confidence"] = model.predict_proba(examples["features"])
        priorities = np.where(confidence >= MIN_CONFIDENCE, confidence * (1 + examples["impact"]) / 2, 0)
        examples["is_top"] = (np.argsort(np.argsort(-priorities)) < TOP_COUNT) & (priorities > 0)
        examples["pair"] = np.full(len(confidence), pair.name)


def print_backtests(examples_by_pair: Mapping[Pair, Examples]) -> None:
    parts = [examples_by_pair[pair] for pair in PAIRS]
    pooled = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    subsets = {pair.name: examples_by_pair[pair] for pair in PAIRS}
    for kind in np.unique(pooled["kind"]):
        subsets[kind] = {name: column[pooled["kind"] == kind] for name, column in pooled.items()}
    subsets["all"] = pooled
    subsets |= {f"test: {pair.name}": examples for pair, examples in examples_by_pair.items() if pair in TEST_PAIRS}
    print_table([summarize_examples(name, examples) for name, examples in subsets.items()])


def main() -> None:
    data_directory = create_argument_parser(__doc__).parse_args().shared / "data"
    examples_by_pair = {}
    for pair in (*PAIRS, *TEST_PAIRS):
        with (
            create_temporary_database() as url,
            create_temporary_database() as later_url,
            connect(url) as db,
            connect(later_url) as later_db,
        ):
            for database, path in zip((db, later_db), pair.get_paths(data_directory), strict=True):
                load_map(database, [path])
            examples_by_pair[pair] = collect_examples(db, later_db)
    build_models(examples_by_pair)
    print_backtests(examples_by_pair)


if __name__ == "__main__":
    main()
