"""Collects each method's out-of-fold rankings."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from osmq.db import Columns, Database
from osmq.evaluation.tags import paper
from osmq.learn.cross_validation import iter_folds, predict_out_of_fold
from osmq.progress import show_progress
from osmq.stages.tags.examples import read_examples_in_batches
from osmq.stages.tags.model import TagModel, draw_training_sample
from osmq.stages.tags.network.examples import CategorySets, Examples
from osmq.stages.tags.training import get_max_sample_size

FREQUENT_CATEGORY_COUNT = 10
# Ten categories remain after the most frequent ones are excluded.
_RANKING_DEPTH = 10 + FREQUENT_CATEGORY_COUNT


@dataclass
class CrossValidation:
    """Labeled objects and, by method, their rankings, the mask of hits in those, and the top scores."""

    keys: np.ndarray
    labels: np.ndarray
    folds: np.ndarray
    rankings: dict[str, np.ndarray] = field(default_factory=dict)
    hits: dict[str, np.ndarray] = field(default_factory=dict)
    top_scores: dict[str, np.ndarray] = field(default_factory=dict)

    def compute_precision(self, method: str, rows: Any = slice(None), excluded: Collection[str] = ()) -> dict[str, Any]:
        """Return precision at 1, 5 and 10 on `rows`, after removing the `excluded` categories from the rankings."""
        is_included = np.ones((len(self.keys), _RANKING_DEPTH), bool)
        for category in excluded:
            is_included &= self.rankings[method] != category
        ranks = np.where(self.hits[method] & is_included, np.cumsum(is_included, axis=1), _RANKING_DEPTH).min(axis=1)
        precisions = {f"p_at_{k}": float(np.mean(ranks[rows] <= k)) for k in (1, 5, 10)}
        return {"method": method, "objects": len(ranks[rows]), **precisions}

    def run_network(self, db: Database, is_building_type: bool) -> None:
        """Run the methods osmq, osmq_with_other_tags and baseline."""
        examples, models = read_examples_in_batches(db, self.keys, is_building_type), {}
        for fold, test_mask in iter_folds(self.folds):
            max_size = get_max_sample_size(db, is_building_type)
            sample = draw_training_sample(self.keys[~test_mask], self.labels[~test_mask], max_size)
            rows = np.flatnonzero(~test_mask)[sample.rows]
            models[fold] = TagModel.fit(examples.select_rows(rows), self.labels[rows], sample)

        def rank_fold(method: str, inputs: Examples, fold: int, test_mask: np.ndarray) -> np.ndarray:
            ranking = models[fold].rank_categories(inputs.select_rows(np.flatnonzero(test_mask)), _RANKING_DEPTH)
            self.top_scores.setdefault(method, np.zeros(len(self.keys)))[test_mask] = ranking.scores[:, 0]
            return ranking.tags

        def rank_by_frequency(_: int, test_mask: np.ndarray) -> np.ndarray:
            categories = CategorySets(self.labels[~test_mask]).categories[:_RANKING_DEPTH]
            return np.tile(np.array(categories, object), (test_mask.sum(), 1))

        for method, inputs in (("osmq", examples.mask_secondary_tags()), ("osmq_with_other_tags", examples)):
            self._run_method(method, partial(rank_fold, method, inputs))
        self._run_method("baseline", rank_by_frequency)

    def run_paper_methods(self, objects: Columns, ablation: bool) -> float:
        """Run the SVM and kNN, and return the SVM's C. It is tuned on the first fold, which can only favor the SVM."""
        groups = {"paper": paper.BEST_FEATURES} | (paper.FEATURE_GROUPS if ablation else {})
        features = {method: paper.build_binary_features(objects, names) for method, names in groups.items()}
        knn_features = paper.build_knn_features(objects)

        def rank_by_svm(matrix: sparse.csr_array, _: int, test_mask: np.ndarray) -> np.ndarray:
            svm = paper.SvmRanker(matrix[~test_mask], self.labels[~test_mask], c)
            return svm.rank_categories(matrix[test_mask], _RANKING_DEPTH)

        def rank_by_knn(metric: str, _: int, test_mask: np.ndarray) -> np.ndarray:
            items, queries = knn_features[~test_mask], knn_features[test_mask]
            return paper.rank_by_knn(items, self.labels[~test_mask], queries, metric, _RANKING_DEPTH)

        rankers = {method: partial(rank_by_svm, matrix) for method, matrix in features.items()}
        rankers |= {f"paper_knn_{metric}": partial(rank_by_knn, metric) for metric in ("cosine", "euclidean")}
        with show_progress("Running the paper's methods", len(rankers)) as advance:
            c = paper.tune_c(features["paper"], self.labels, self.folds == self.folds.min())
            for method, rank_fold in rankers.items():
                self._run_method(method, rank_fold)
                advance(1)
        return c

    def _run_method(self, method: str, rank_fold: Callable[[int, np.ndarray], np.ndarray]) -> None:
        def predict_fold(fold: int, test_mask: np.ndarray) -> np.ndarray:
            tags = rank_fold(fold, test_mask)
            return np.pad(tags, [(0, 0), (0, _RANKING_DEPTH - tags.shape[1])], constant_values="")

        self.rankings[method] = predict_out_of_fold(self.folds, predict_fold)
        self.hits[method] = CategorySets(self.labels).match_predictions(self.rankings[method])
