"""Builds the pretrained models of the consistency stage, and one pair of them that leaves out each place.

The labels are what mappers did between the dates of each pair in pairs.py. The map data is © OpenStreetMap
contributors, ODbL 1.0.
"""

import pickle
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import osmium
from common import create_argument_parser, get_cached_file
from pairs import HELD_OUT_DIRECTORY, PAIRS, Pair

from osmq.cli.output import print_table
from osmq.db import Columns, Database
from osmq.db.connection import connect_to_embedded_server, create_scratch_database
from osmq.evaluation.consistency import inject_errors
from osmq.ingest.osm.load import load_map
from osmq.learn import store
from osmq.learn.calibration import Calibration
from osmq.learn.cross_validation import iter_folds, predict_out_of_fold
from osmq.stages.consistency import features, training
from osmq.stages.consistency.model import FeatureColumns, Ranker, encode_candidates, encode_suggestions
from osmq.stages.consistency.scoring import select_best_rows

type TagsByKey = dict[int, dict[str, str]]

# The label of a candidate whose key mappers changed to another value: the error was real, but not the fix.
OTHER_VALUE_LABEL = 0.5
# The weight of a candidate on an object that nobody edited, which says little about whether it is right.
UNDECIDED_WEIGHT = 0.35
# Few real corrections are breaks along a street or in a chain, so errors are also injected into these regions. They
# count as undecided, which keeps them out of the calibration.
INJECTED_REGIONS = ("san-francisco-2023", "singapore-2025", "bogota-2023", "bishkek-2025")
INJECTED_ERROR_COUNT = 60
INJECTED_PLACE = 99


def read_tags(path: Path) -> TagsByKey:
    processor = osmium.FileProcessor(str(path)).with_filter(osmium.filter.EmptyTagFilter())
    return {item.id * 4 + "nwr".index(item.type_str()) + 1: dict(item.tags) for item in processor}


def label_candidates(candidates: Columns, tags: TagsByKey, later_tags: TagsByKey) -> Columns:
    """Add whether mappers later edited the object, changed the key, and made the proposed change."""
    outcomes = []
    for object_key, key, old_value, new_value, facts in zip(
        *(candidates[name] for name in ("object_key", "key", "old_value", "new_value", "facts")), strict=True
    ):
        later = later_tags.get(object_key)
        if not key:
            pair = [(later_tags.get(member, {}), tags[member]) for member in (object_key, *facts["related_keys"])]
            categories = facts["detail"], facts["new_category"]
            is_merged = any(c.partition("=")[0] not in after for c, (after, _) in zip(categories, pair, strict=True))
            outcomes.append((True, any(after != before for after, before in pair), is_merged, is_merged))
            continue
        changes = facts.get("changes") or {key: new_value}
        proposed = {k: value for k, value in changes.items() if value} or changes
        is_agreed = later is not None and all(later.get(k) == value for k, value in proposed.items())
        is_changed = later is not None and later.get(key) != old_value
        outcomes.append((later is not None, later not in (None, tags[object_key]), is_changed, is_agreed))
    exists, is_decided, is_changed, is_agreed = np.array(outcomes, bool).reshape(-1, 4).T
    labels = {"is_decided": is_decided, "is_changed": is_changed, "is_agreed": is_agreed}
    return {name: column[exists] for name, column in (candidates | labels).items()}


def label_suggestions(candidates: Columns, later_tags: TagsByKey) -> Columns:
    """Keep the candidates for the keys that mappers later added, and add whether they chose that value."""
    pairs = zip(candidates["object_key"], candidates["key"], strict=True)
    later_values = np.array([later_tags.get(object_key, {}).get(key) for object_key, key in pairs], object)
    is_added = np.not_equal(later_values, None) & ((candidates["key"] != "building") | (later_values != "yes"))
    labels = {"is_agreed": later_values == candidates["value"], "is_decided": is_added}
    return {name: column[is_added] for name, column in (candidates | labels).items()}


def extract_examples(db: Database, paths: tuple[Path, Path]) -> tuple[Columns, Columns]:
    """Return the labeled candidates and suggestions of `db`, which holds the earlier of the maps in `paths`."""
    features.materialize_inputs(db, {"map"})
    key_batches = features.list_object_batches(db)
    tags, later_tags = map(read_tags, paths)
    candidates = concatenate_columns([features.read_candidates(db, keys) for keys in key_batches])
    suggestions = concatenate_columns([features.read_suggestion_candidates(db, keys) for keys in key_batches])
    return label_candidates(candidates, tags, later_tags), label_suggestions(suggestions, later_tags)


def get_examples(data_directory: Path, pair: Pair) -> tuple[Columns, Columns]:
    def write_examples(output_path: Path) -> None:
        paths = pair.get_paths(data_directory)
        with connect_to_embedded_server() as server_db, create_scratch_database(server_db) as db:
            load_map(db, [paths[0]])
            output_path.write_bytes(pickle.dumps(extract_examples(db, paths)))

    return pickle.loads(get_cached_file(f"consistency-{pair.name}.pickle", write_examples).read_bytes())


def get_injected_examples(data_directory: Path, region: str) -> Columns:
    """Return the candidates for errors that were injected into `region`. One is right if it restores the value."""

    def write_examples(output_path: Path) -> None:
        with connect_to_embedded_server() as server_db, create_scratch_database(server_db) as db:
            load_map(db, [data_directory / "world" / f"{region}.osm.pbf"])
            with db.transaction():
                features.materialize_inputs(db, {"map"})
                errors = inject_errors(db, INJECTED_ERROR_COUNT, seed=0)
            originals = {(error["object_key"], error["key"]): error["value"] for error in errors if error["key"]}
            candidates = features.read_candidates(db, np.array([object_key for object_key, _ in originals]))
        object_tags = list(zip(candidates["object_key"], candidates["key"], strict=True))
        is_agreed = candidates["new_value"] == np.array(
            [originals.get(object_tag) for object_tag in object_tags], object
        )
        labels = {"is_decided": np.zeros_like(is_agreed), "is_changed": is_agreed, "is_agreed": is_agreed}
        is_injected = np.array([object_tag in originals for object_tag in object_tags])
        output_path.write_bytes(pickle.dumps(select_rows(candidates | labels, is_injected)))

    return pickle.loads(get_cached_file(f"consistency-planted-{region}.pickle", write_examples).read_bytes())


def concatenate_columns(tables: list[Columns]) -> Columns:
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}


def compute_group_weights(*group_columns: np.ndarray, exponent: float) -> np.ndarray:
    """Weight each row by a negative power of the size of its group, since mappers change many objects at once."""
    groups = np.array(list(map(repr, zip(*group_columns, strict=True))))
    _, group_indices, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    return sizes[group_indices] ** -exponent


def fit_calibrated_model(examples: Columns, encoded: FeatureColumns, mask: np.ndarray) -> Ranker:
    """Fit to the rows in `mask`, and calibrate on their decided rows, each scored without its place."""

    def fit_model(rows: np.ndarray) -> Ranker:
        return Ranker.fit(select_rows(encoded, rows), examples["label"][rows], examples["weight"][rows])

    def predict_fold(_: int, test_mask: np.ndarray) -> np.ndarray:
        return fit_model(indices[~test_mask]).predict_proba(select_rows(encoded, indices[test_mask]))

    indices = np.flatnonzero(mask)
    scores = predict_out_of_fold(
        np.where(examples["place"] == INJECTED_PLACE, 3, examples["place"] % 3)[indices], predict_fold
    )
    is_sampled = examples["is_decided"][indices] & (
        np.random.default_rng(0).random(len(indices)) < examples["weight"][indices]
    )
    calibration = Calibration().fit(scores[is_sampled], examples["is_agreed"][indices][is_sampled])
    return replace(fit_model(indices), calibration=calibration)


def select_rows(columns: FeatureColumns, rows: np.ndarray) -> Columns:
    return {name: column[rows] for name, column in columns.items()}


def build_models(examples: Columns, encode: Callable[[Columns], FeatureColumns], output_path: Path) -> np.ndarray:
    """Write the model and those that leave out each place. Return each row's score without its place."""
    encoded, places = encode(examples), list_places()
    scores = np.empty(len(examples["place"]))
    for place_index, test_mask in [(-1, np.zeros(len(scores), bool)), *iter_folds(examples["place"])]:
        if place_index == INJECTED_PLACE:
            continue
        model = fit_calibrated_model(examples, encoded, ~test_mask)
        scores[test_mask] = model.predict_proba(select_rows(encoded, test_mask))
        path = (
            HELD_OUT_DIRECTORY / places[place_index] / "consistency" / output_path.name
            if place_index >= 0
            else output_path
        )
        path.parent.mkdir(parents=True, exist_ok=True)
        regions = np.array(
            [place for index, place in enumerate(places) if index != place_index] + list(INJECTED_REGIONS)
        )
        path.write_bytes(store.serialize_arrays(model.to_arrays() | {"regions": regions}))
    return scores


def list_places() -> list[str]:
    return sorted({pair.place for pair in PAIRS})


def collect_examples(data_directory: Path) -> tuple[Columns, Columns]:
    """Return the candidates and the suggestions of all pairs, with their places, labels and weights."""
    tables: tuple[list[Columns], list[Columns]] = [], []
    for pair_index, pair in enumerate(PAIRS):
        for table_list, table in zip(tables, get_examples(data_directory, pair), strict=True):
            constants = {"place": list_places().index(pair.place), "pair": pair_index}
            table_list.append(table | {name: np.full(len(table["key"]), value) for name, value in constants.items()})
    for region in INJECTED_REGIONS:
        table = get_injected_examples(data_directory, region)
        tables[0].append(table | {name: np.full(len(table["key"]), INJECTED_PLACE) for name in ("place", "pair")})
    candidates, suggestions = map(concatenate_columns, tables)
    causes = [
        facts.get("word") or value for facts, value in zip(candidates["facts"], candidates["old_value"], strict=True)
    ]
    candidates["label"] = np.maximum(candidates["is_agreed"], OTHER_VALUE_LABEL * candidates["is_changed"])
    candidates["weight"] = np.where(candidates["is_decided"], 1, UNDECIDED_WEIGHT) * compute_group_weights(
        candidates["pair"], candidates["source"], candidates["key"], causes, exponent=0.7
    )
    suggestions["label"] = suggestions["is_agreed"].astype(float)
    suggestions["weight"] = compute_group_weights(suggestions["pair"], suggestions["key"], exponent=0.3)
    return candidates, suggestions


def count_added_keys(data_directory: Path) -> Counter[str]:
    """Count the keys that mappers added to highway ways, and the buildings that got a type, over all pairs."""
    counts: Counter[str] = Counter()
    for pair in PAIRS:
        tags_by_key, later_tags_by_key = map(read_tags, pair.get_paths(data_directory))
        for object_key, tags in tags_by_key.items():
            later_tags = later_tags_by_key.get(object_key, {})
            if "highway" in tags and object_key & 3 == 2:
                counts.update(later_tags.keys() - tags.keys() - {"building"})
            counts["building"] += tags.get("building") == "yes" != later_tags.get("building", "yes")
    return counts


def summarize_suggestions(
    suggestions: Columns, probabilities: np.ndarray, added_counts: Counter[str]
) -> list[dict[str, object]]:
    keys = {"object_key": suggestions["object_key"] * len(PAIRS) + suggestions["pair"], "probability": probabilities}
    best = select_best_rows(suggestions | keys, "probability", "value")
    rows: list[dict[str, object]] = []
    for key in np.unique(best["key"]):
        is_likely = (best["key"] == key) & (best["probability"] >= 0.85)
        precision = float(best["is_agreed"][is_likely].mean()) if is_likely.any() else None
        rows.append({"key": key, "added_later": added_counts[key], "at_0.85": int(is_likely.sum()), "right": precision})
    return rows


def main() -> None:
    data_directory = create_argument_parser(__doc__).parse_args().shared / "data"
    candidates, suggestions = collect_examples(data_directory)
    candidate_path, suggestion_path = training.get_model_paths()
    build_models(candidates, encode_candidates, candidate_path)
    probabilities = build_models(suggestions, encode_suggestions, suggestion_path)
    print_table(summarize_suggestions(suggestions, probabilities, count_added_keys(data_directory)))


if __name__ == "__main__":
    main()
