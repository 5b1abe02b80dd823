"""Runs osmq's method, the paper's method and the majority class on the same roads and folds."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from osmq.db import Database, Keys
from osmq.db.connection import create_scratch_database
from osmq.db.tables import map as map_tables
from osmq.errors import OsmqError
from osmq.evaluation import metrics
from osmq.evaluation.roadtype.error_injection import ERROR_FRACTION
from osmq.geodesy import compute_distances_m
from osmq.learn.cross_validation import predict_out_of_fold
from osmq.learn.matrices import build_feature_matrix
from osmq.stages.roadtype.classes import CLASS_NAMES, PAPER_CLASSES, UNKNOWN, encode_classes, is_paper_class
from osmq.stages.roadtype.dataset import RoadDataset, read_dataset
from osmq.stages.roadtype.error_model import ErrorEvidence, load_error_parameters, select_columns
from osmq.stages.roadtype.model import ClassModel
from osmq.stages.roadtype.scoring import predict_probabilities
from osmq.stages.roadtype.training import fit_class_model
lazy from osmq.evaluation.classifiers import cross_validate_probabilities
lazy from osmq.ingest.osm.load import load_map

_PAPER_BUILDING_TYPES = (
    *("house", "apartments", "commercial", "office", "retail", "university", "hotel", "hospital", "school"),
    *("outbuilding", "shop", "supermarket", "bridge", "industrial", "garage"),
)
PAPER_FEATURE_GROUPS = {
    "geometry": ("street_m", "nodes", "intersections", "dead_ends"),
    "context": (*(f"{name}_buildings" for name in _PAPER_BUILDING_TYPES), "bridge", "tunnel"),
    "restrictions": ("maxspeed_kmh", "oneway"),
}
_MAX_REGION_ROADS = 50_000
_SUBREGION_ROADS = 25_000


class MethodComparison:
    """Only roads of the paper's 13 classes (`mask`) are scored, and only those classes can be predicted."""

    def __init__(self, db: Database) -> None:
        self._db, self.subregion_ids = db, _select_subregion(db)
        self.dataset = read_dataset(db, self.subregion_ids)
        self.mask = is_paper_class(self.dataset.tagged_classes)
        self.y_true = CLASS_NAMES[self.dataset.tagged_classes[self.mask]]
        self._paper_features = db.read_columns("osmq_internal.paper_road_features", self.subregion_ids)
        if len(np.unique(self.dataset.context_folds[self.mask])) < 2:
            raise OsmqError(f"the {self.mask.sum()} roads of the paper's classes lie in one fold. Load a larger area.")

    def predict_with_paper(
        self, classes: np.ndarray, folds: np.ndarray, classifier: str = "random_forest", excluded: Sequence[str] = ()
    ) -> np.ndarray:
        """Return the out-of-fold probabilities of PAPER_CLASSES, without the `excluded` features."""
        names = [name for group in PAPER_FEATURE_GROUPS.values() for name in group if name not in excluded]
        features, labels = build_feature_matrix(self._paper_features, names), classes[self.mask]
        result = np.zeros((len(labels), len(PAPER_CLASSES)))
        result[:, np.unique(labels)] = cross_validate_probabilities(classifier, features, labels, folds[self.mask])
        return result

    def predict_paper_errors(self, classes: np.ndarray) -> np.ndarray:
        return 1 - select_columns(self.predict_with_paper(classes, self.dataset.context_folds), classes[self.mask])

    def fit_model(self, folds: np.ndarray) -> ClassModel:
        return fit_class_model(self._get_unreviewed_dataset(folds))

    def predict_with_model(self, model: ClassModel, folds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return class names and their probabilities, with every label of the test fold masked."""
        dataset, indices = self._get_unreviewed_dataset(folds), np.flatnonzero(self.mask)
        probabilities = predict_probabilities(self._db, model.to_arrays(), dataset, indices, masks_own_fold=True)
        classes, blended = probabilities.predict_classes(len(PAPER_CLASSES)), probabilities.blended
        return CLASS_NAMES[classes], select_columns(blended, classes) / blended[:, : len(PAPER_CLASSES)].sum(axis=1)

    def predict_all_methods(
        self, folds: np.ndarray, model: ClassModel | None = None
    ) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """Return each method's class names, and osmq's probabilities for its own."""
        osmq_names, probabilities = self.predict_with_model(model or self.fit_model(folds), folds)
        labels = self.dataset.tagged_classes[self.mask]
        majority = predict_out_of_fold(
            folds[self.mask], lambda _, test_mask: np.full(test_mask.sum(), np.bincount(labels[~test_mask]).argmax())
        )
        paper = self.predict_with_paper(self.dataset.tagged_classes, folds).argmax(axis=1)
        return {"osmq": osmq_names, "paper": CLASS_NAMES[paper], "baseline": CLASS_NAMES[majority]}, probabilities

    def score_predictions(self, predictions: dict[str, np.ndarray]) -> list[dict]:
        return [
            {"method": method, **metrics.compute_classification_metrics(self.y_true, y_pred)}
            for method, y_pred in predictions.items()
        ]

    def predict_errors(self, classes: np.ndarray) -> np.ndarray:
        """Train and predict as the stage would if the roads were tagged with `classes`."""
        dataset = self.dataset.with_classes(classes)
        arrays = fit_class_model(dataset).to_arrays()
        indices = np.arange(len(classes))
        evidence = ErrorEvidence(dataset, indices, predict_probabilities(self._db, arrays, dataset, indices))
        return evidence.predict_proba(load_error_parameters(), evidence.estimate_rates())[self.mask]

    def measure_injected_errors(self, inject: Callable[[RoadDataset, int], np.ndarray], seed_count: int) -> list[dict]:
        """Return each method's mean precision at k, where k is the number of injected errors."""
        precisions = []
        for seed in range(seed_count):
            classes = inject(self.dataset, seed)
            is_error = (classes != self.dataset.tagged_classes)[self.mask]
            all_scores = self.predict_errors(classes), self.predict_paper_errors(classes), np.zeros(len(is_error))
            precisions.append([metrics.compute_precision_at_k(is_error, s, is_error.sum()) or 0 for s in all_scores])
        means = zip(("osmq", "paper", "baseline"), np.mean(precisions, axis=0), strict=True)
        return [{"method": method, "found": float(mean), "seeds": seed_count} for method, mean in means]

    def _get_unreviewed_dataset(self, folds: np.ndarray) -> RoadDataset:
        return self.dataset.with_classes(self.dataset.tagged_classes).with_folds(folds)


def read_later_changes(db: Database, dataset: RoadDataset, later_path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Return two masks: the roads with a class that are still highways in `later_path`, and those reclassified."""
    with create_scratch_database(db) as scratch_db:
        load_map(scratch_db, [later_path])
        ways = scratch_db.read_columns(map_tables.ways, dataset.way_ids, ["way_id", "highway"])
    highways = np.full(len(dataset.way_ids), None)
    highways[np.searchsorted(dataset.way_ids, ways["way_id"])] = ways["highway"]
    tagged = dataset.tagged_classes
    return highways.astype(bool) & (tagged != UNKNOWN), encode_classes(highways) != tagged


def score_error_ranking(is_reclassified: np.ndarray, scores: np.ndarray) -> dict:
    top_count = max(round(ERROR_FRACTION * len(scores)), 1)
    return {
        "roads": len(scores),
        "top_2_percent": metrics.compute_precision_at_k(is_reclassified, scores, top_count),
        "auc": metrics.compute_auc(is_reclassified, scores),
    }


def _select_subregion(db: Database) -> Keys:
    """Return the ids of the roads nearest to a large region's median position, or None for a whole region."""
    way_ids, lon, lat = db.read_columns("osmq_internal.road_labels", columns=["way_id", "lon", "lat"]).values()
    if len(way_ids) <= _MAX_REGION_ROADS:
        return None
    distances_m = compute_distances_m(lon, lat, float(np.median(lon)), float(np.median(lat)))
    return np.sort(way_ids[np.argsort(distances_m, kind="stable")[:_SUBREGION_ROADS]])
