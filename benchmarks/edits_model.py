"""Builds the pretrained edit model, and evaluates it with places and injected types left out in turn."""

from pathlib import Path

import numpy as np
from common import create_argument_parser

from osmq.cli.output import print_table
from osmq.db import Columns
from osmq.db.connection import connect_to_embedded_server, create_scratch_database
from osmq.evaluation.edits.dataset import build_dataset
from osmq.evaluation.edits.metrics import compute_baseline_scores, summarize_scores
from osmq.ingest.osm.load import load_map
from osmq.learn.store import get_pretrained_path, serialize_arrays
from osmq.stages.edits.model import AUTHOR_FEATURES, EditModel

PLACES = ("albany-2018", "andorra-2017", "cyberjaya-2017", "equatorial-guinea-2017", "maldives-2017")
# The assumed number of harmful edits of the injected types, per real edit.
INJECTED_PRIOR = 0.004
# The threshold flags this fraction of the real edits of ways, a little under the target of 2%.
FLAGGED_WAY_FRACTION = 0.018
TYPE_FOLD_COUNT = 4


def load_dataset(history_path: Path) -> Columns:
    with connect_to_embedded_server() as db, create_scratch_database(db) as scratch_db:
        load_map(scratch_db, [history_path])
        return build_dataset(scratch_db)


def select_rows(dataset: Columns, mask: np.ndarray) -> Columns:
    return {name: column[mask] for name, column in dataset.items()}


def fit_model(dataset: Columns) -> EditModel:
    is_injected = dataset["injected_type"] != ""
    injected_weight = INJECTED_PRIOR * dataset["weight"][~is_injected].sum() / is_injected.sum()
    weights = np.where(is_injected, injected_weight, dataset["weight"])
    return EditModel.fit(dataset, is_injected, dataset["is_reverted"], weights)


def choose_threshold(dataset: Columns, scores: np.ndarray, mask: np.ndarray) -> float:
    """Return the score that FLAGGED_WAY_FRACTION of the real edits of ways in `mask` exceed."""
    is_way = dataset["is_way"] & mask
    return np.quantile(
        scores[is_way], 1 - FLAGGED_WAY_FRACTION, method="inverted_cdf", weights=dataset["weight"][is_way]
    )


def report_held_out_places(dataset: Columns) -> None:
    anonymous = dataset | {name: np.full(len(dataset["place"]), np.nan) for name in AUTHOR_FEATURES}
    scores, anonymous_scores = np.zeros((2, len(dataset["place"])))
    masks = {place: dataset["place"] == place for place in PLACES}
    for mask in masks.values():
        model = fit_model(select_rows(dataset, ~mask))
        scores[mask] = model.predict_proba(select_rows(dataset, mask))
        anonymous_scores[mask] = model.predict_proba(select_rows(anonymous, mask))
    # A place's threshold comes from the other places. The default of edits.min_probability comes from all.
    thresholds = np.zeros(len(scores))
    for mask in masks.values():
        thresholds[mask] = choose_threshold(dataset, anonymous_scores, ~mask)
    print(f"Threshold of all places: {choose_threshold(dataset, anonymous_scores, thresholds > 0):.3f}")
    methods = {
        "osmq": (scores, thresholds),
        "osmq, no authors": (anonymous_scores, thresholds),
        "baseline": (compute_baseline_scores(dataset), np.ones(len(scores))),
        "baseline, no authors": (compute_baseline_scores(anonymous), np.ones(len(scores))),
    }
    print_table(
        [
            {"place": place, "method": method}
            | summarize_scores(select_rows(dataset, mask), values[mask], threshold[mask])
            for place, mask in (masks | {"all": dataset["place"] != ""}).items()
            for method, (values, threshold) in methods.items()
        ]
    )
    injected_types, unseen_scores = sorted(set(dataset["injected_type"]) - {""}), np.zeros(len(scores))
    for fold in range(TYPE_FOLD_COUNT):
        mask = np.isin(dataset["injected_type"], injected_types[fold::TYPE_FOLD_COUNT])
        unseen_scores[mask] = fit_model(select_rows(dataset, ~mask)).predict_proba(select_rows(anonymous, mask))
    rows = []
    type_masks = {name: dataset["injected_type"] == name for name in injected_types}
    for injected_type, mask in (type_masks | {"all": dataset["injected_type"] != ""}).items():
        recalls = {"place_left_out": anonymous_scores[mask], "type_left_out": unseen_scores[mask]}
        rows.append(
            {"injected_type": injected_type, "count": int(mask.sum())}
            | {name: float((values >= thresholds[mask]).mean()) for name, values in recalls.items()}
        )
    print_table(rows)


def merge_datasets(datasets: list[Columns]) -> Columns:
    """`datasets` is in the order of PLACES."""
    places = np.repeat(PLACES, [len(dataset["weight"]) for dataset in datasets])
    return {name: np.concatenate([dataset[name] for dataset in datasets]) for name in datasets[0]} | {"place": places}


def main() -> None:
    arguments = create_argument_parser(__doc__).parse_args()
    dataset = merge_datasets([load_dataset(arguments.shared / f"data/osm/{place}.osh.pbf") for place in PLACES])
    get_pretrained_path("edits", "model.npz").write_bytes(serialize_arrays(fit_model(dataset).to_arrays()))
    report_held_out_places(dataset)


if __name__ == "__main__":
    main()
