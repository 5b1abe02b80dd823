"""Builds the pretrained road-type models, and scores each dated pair with an error model that left its place out.

The class model learns from data/world, which has none of the places in PAIRS or in roadtype.py. The error model
learns from PAIRS.
"""

import json
import pickle
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
import osmium
from common import create_argument_parser, create_temporary_database, get_cached_file
from pairs import HELD_OUT_DIRECTORY, PAIRS, Pair
from sklearn.linear_model import LogisticRegression

from osmq import paths
from osmq.db import connect
from osmq.evaluation import metrics
from osmq.evaluation.roadtype.comparison import score_error_ranking
from osmq.ingest.osm.load import load_map
from osmq.learn import store
from osmq.learn.matrices import build_feature_matrix
from osmq.stages.roadtype import error_model
from osmq.stages.roadtype.classes import UNKNOWN, encode_classes
from osmq.stages.roadtype.dataset import RoadDataset, build_dataset
from osmq.stages.roadtype.features import compute_features
from osmq.stages.roadtype.graph import RoadGraph
from osmq.stages.roadtype.model import ClassModel, ClassProbabilities
from osmq.stages.roadtype.model_files import CLASS_MODEL_FILE, load_pretrained_arrays
from osmq.stages.roadtype.model_inputs import TrainingSet
from osmq.stages.roadtype.sites import Proposals, propose_classes
from osmq.stages.roadtype.training import fit_class_model

# Features by name, labels and sample weights.
type Rows = tuple[dict[str, np.ndarray], np.ndarray, np.ndarray]

OUTPUT_DIRECTORY = paths.PACKAGE_DIRECTORY / "stages" / "roadtype" / "data"
CREDIT = "© OpenStreetMap contributors, ODbL 1.0"
MAX_ROWS_PER_REGION = 2_600
# A larger pair's rows get lower weights.
FULL_WEIGHT_ROAD_COUNT = 4_000
FULL_WEIGHT_SITE_COUNT = 100
# A larger scale weakens the penalty on the intercepts.
PART_INTERCEPT_SCALE = 3


def read_region(path: Path) -> tuple[RoadDataset, list[str]]:
    """Return the roads of the map at `path` and the model's feature names. The database's rows are cached."""

    def write_rows(output_path: Path) -> None:
        with create_temporary_database() as url, connect(url) as db:
            load_map(db, [path])
            compute_features(db, {"map"})
            relations = "osmq_internal.road_labels", "osmq.road_features", "osmq_data.road_junctions"
            output_path.write_bytes(pickle.dumps([db.read_columns(relation) for relation in relations]))

    roads, features, junctions = pickle.loads(get_cached_file(f"roadtype-{path.name}.pickle", write_rows).read_bytes())
    features["oneway"] = np.abs(features["oneway"])

    def read_features(way_ids: np.ndarray, names: Sequence[str]) -> np.ndarray:
        return build_feature_matrix(features, names)[np.searchsorted(roads["way_id"], way_ids)]

    # Files from `osmq model save` depend on this order.
    columns = list(features)
    names = [*columns[1 : columns.index("traffic_rank")], "spread_m", "junction_gap_m", "node_gap_m"]
    names += columns[columns.index("spread_m") + 1 :]
    return build_dataset(roads, RoadGraph(roads["way_id"], roads["length_m"], junctions), read_features), names


def pretrain_class_model(map_paths: Sequence[Path]) -> store.Arrays:
    base_sets, context_sets = [], []
    for path in map_paths:
        dataset, names = read_region(path)
        base, context = dataset.build_training_sets(names, MAX_ROWS_PER_REGION, cross_validates=False)
        base_sets += base.values()
        context_sets += context.values()
    model = ClassModel.fit(concatenate_training_sets(base_sets), concatenate_training_sets(context_sets), names)
    regions = [path.name.partition(".")[0] for path in map_paths]
    return model.to_arrays() | {"regions": np.array(regions), "credit": np.array(CREDIT)}


def concatenate_training_sets(training_sets: Sequence[TrainingSet]) -> TrainingSet:
    columns = {field.name: [getattr(data, field.name) for data in training_sets] for field in fields(TrainingSet)}
    class_counts = np.sum(columns.pop("class_counts"), axis=0)
    return TrainingSet(class_counts=class_counts, **{name: np.concatenate(arrays) for name, arrays in columns.items()})


@dataclass
class PairOutcomes:
    """The model's output on the earlier map, and what had happened to each road by the later one."""

    pair: Pair
    evidence: error_model.ErrorEvidence
    proposals: Proposals
    later_classes: np.ndarray
    is_kept: np.ndarray
    is_retagged: np.ndarray

    @property
    def is_classified(self) -> np.ndarray:
        return self.is_kept & (self.evidence.classes != UNKNOWN)

    @property
    def is_changed(self) -> np.ndarray:
        return self.later_classes != self.evidence.classes

    def predict_suspicion(self, parameters: error_model.ErrorParameters) -> np.ndarray:
        return self.evidence.predict_proba(parameters, self.evidence.estimate_rates())

    def select_decided_sites(self) -> tuple[np.ndarray, np.ndarray]:
        """Return one row of each site that mappers retagged, and whether they chose the proposed class."""
        sites, is_member = self.proposals.sites, self.proposals.classes != UNKNOWN
        rows = np.flatnonzero(is_member & self.is_kept & self.is_retagged)
        rows = rows[np.unique(sites[rows], return_index=True)[1]]
        return rows, np.isin(sites[rows], sites[is_member & (self.later_classes == self.proposals.classes)])


def read_highway_tags(path: Path, way_ids: np.ndarray) -> list[dict[str, str]]:
    ways = osmium.FileProcessor(path, osmium.osm.WAY).with_filter(osmium.filter.KeyFilter("highway"))
    tags_by_id = {way.id: dict(way.tags) for way in ways}
    return [tags_by_id.get(way_id, {}) for way_id in way_ids.tolist()]


def score_pair(pair: Pair, data_directory: Path) -> PairOutcomes:
    map_paths = pair.get_paths(data_directory)
    dataset, names = read_region(map_paths[0])
    model, indices = fit_class_model(dataset), np.arange(len(dataset.way_ids))
    batches = [model.predict_proba(inputs) for inputs in dataset.iter_model_inputs(indices, names)]
    evidence = error_model.ErrorEvidence(dataset, indices, ClassProbabilities.concatenate(batches))
    earlier_tags, later_tags = (np.array(read_highway_tags(path, dataset.way_ids)) for path in map_paths)
    later_classes = encode_classes(np.array([tags.get("highway") for tags in later_tags]))
    is_kept, is_retagged = later_tags.astype(bool), earlier_tags != later_tags
    return PairOutcomes(pair, evidence, propose_classes(evidence), later_classes, is_kept, is_retagged)


def fit_logistic_weights(parts: Sequence[Rows], c: float = 1, has_part_intercepts: bool = False) -> dict[str, float]:
    """`c` is scikit-learn's inverse L2 penalty. The intercepts of the parts are fitted but not returned."""
    features, labels, sample_weights = zip(*parts, strict=True)
    matrix = np.vstack([np.column_stack([*columns.values()]) for columns in features])
    indicators = np.repeat(np.eye(len(parts)), list(map(len, labels)), axis=0) * has_part_intercepts
    model = LogisticRegression(C=c, solver="newton-cholesky")
    model.fit(np.hstack([matrix, PART_INTERCEPT_SCALE * indicators]), *map(np.concatenate, (labels, sample_weights)))
    weights = np.append(model.coef_[0, : matrix.shape[1]], model.intercept_).tolist()
    return dict(zip([*features[0], "intercept"], weights, strict=True))


def build_change_rows(outcomes: PairOutcomes) -> Rows:
    """Each street counts once, since mappers reclassify whole networks at a time."""
    evidence = outcomes.evidence
    groups = error_model.group_by_street_and_class(evidence.dataset.street_ids, evidence.classes)
    pair_weight = min(1, (FULL_WEIGHT_ROAD_COUNT / len(groups)) ** 0.5)
    weights = outcomes.is_classified * pair_weight / np.bincount(groups)[groups]
    return evidence.build_features(), outcomes.is_changed, weights


def build_confidence_rows(outcomes: PairOutcomes, change_weights: dict[str, float]) -> Rows:
    rows, is_agreed = outcomes.select_decided_sites()
    features = outcomes.proposals.build_features(outcomes.predict_suspicion({"change_weights": change_weights}))
    pair_weight = min(1, (FULL_WEIGHT_SITE_COUNT / max(len(rows), 1)) ** 0.5)
    return {name: column[rows] for name, column in features.items()}, is_agreed, np.full(len(rows), pair_weight)


def fit_error_model(all_outcomes: Sequence[PairOutcomes]) -> error_model.ErrorParameters:
    """Both calibrations are fitted on each place's scores under change weights from the other places."""
    places = [outcomes.pair.place for outcomes in all_outcomes]
    change_rows = list(map(build_change_rows, all_outcomes))

    def fit_change_weights(excluded_place: str | None) -> dict[str, float]:
        parts = [rows for rows, place in zip(change_rows, places, strict=True) if place != excluded_place]
        # Regions are edited at very different rates.
        return fit_logistic_weights(parts, 0.1, has_part_intercepts=True)

    held_out_weights = {place: fit_change_weights(place) for place in set(places)}
    calibration = fit_logistic_weights(
        [
            ({"slope": error_model.compute_linear_scores(features, held_out_weights[place])}, labels, sample_weights)
            for (features, labels, sample_weights), place in zip(change_rows, places, strict=True)
        ]
    )

    def apply_calibration(weights: dict[str, float]) -> dict[str, float]:
        scaled = {name: calibration["slope"] * weight for name, weight in weights.items()}
        return scaled | {"intercept": scaled["intercept"] + calibration["intercept"]}

    confidence_rows = [
        build_confidence_rows(outcomes, apply_calibration(held_out_weights[outcomes.pair.place]))
        for outcomes in all_outcomes
    ]
    return {
        "regions": sorted(held_out_weights),
        "credit": CREDIT,
        "change_weights": round_weights(apply_calibration(fit_change_weights(None))),
        "confidence_weights": round_weights(fit_logistic_weights(confidence_rows)),
    }


def round_weights(weights: dict[str, float]) -> dict[str, float]:
    return {name: round(weight, 4) for name, weight in weights.items()}


def exclude_place(all_outcomes: Sequence[PairOutcomes], place: str) -> list[PairOutcomes]:
    return [outcomes for outcomes in all_outcomes if outcomes.pair.place != place]


def write_error_model(parameters: error_model.ErrorParameters, directory: Path) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    content = json.dumps(parameters, indent=2, ensure_ascii=False) + "\n"
    (directory / error_model.ERROR_MODEL_FILE).write_text(content, "utf-8")


def evaluate_held_out_models(all_outcomes: Sequence[PairOutcomes]) -> None:
    """Write the error model that leaves out each place, and print its scores there."""
    models, changes, decisions = {}, [], []
    for place in sorted({outcomes.pair.place for outcomes in all_outcomes}):
        models[place] = fit_error_model(exclude_place(all_outcomes, place))
        write_error_model(models[place], HELD_OUT_DIRECTORY / place / "roadtype")
    for outcomes in all_outcomes:
        parameters, mask = models[outcomes.pair.place], outcomes.is_classified
        suspicion = outcomes.predict_suspicion(parameters)
        changes.append((outcomes.is_changed[mask], suspicion[mask]))
        rows, is_agreed = outcomes.select_decided_sites()
        decisions.append((is_agreed, outcomes.proposals.predict_confidence(suspicion, parameters)[rows]))
        scores = {"base_rate": outcomes.is_changed[mask].mean(), **score_error_ranking(*changes[-1])}
        print(outcomes.pair.name, {name: round(float(value), 3) for name, value in scores.items()})
    for name, results in (("suspicion", changes), ("confidence", decisions)):
        for row in metrics.compute_reliability(*map(np.concatenate, zip(*results, strict=True))):
            print(name, {name: round(value, 3) for name, value in row.items()})


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("--write", action="store_true", help="rebuild the pretrained files in the package")
    options = parser.parse_args()
    data_directory = options.shared / "data"
    if options.write:
        arrays = pretrain_class_model(sorted((data_directory / "world").glob("*.osm.pbf")))
        (OUTPUT_DIRECTORY / CLASS_MODEL_FILE).write_bytes(store.serialize_arrays(arrays))
    print("class model:", ", ".join(load_pretrained_arrays()["regions"]))
    all_outcomes = [score_pair(pair, data_directory) for pair in PAIRS]
    evaluate_held_out_models(all_outcomes)
    if options.write:
        write_error_model(fit_error_model(all_outcomes), OUTPUT_DIRECTORY)


if __name__ == "__main__":
    main()
