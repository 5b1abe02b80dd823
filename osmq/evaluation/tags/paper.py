"""The two methods of OSMRec: a linear SVM on binned features, and nearest neighbors with boosted similarities."""

import warnings
from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from osmq.db import Columns, Database
from osmq.learn.matrices import build_indicator_matrix
from osmq.stages.tags.model import find_top_columns
from osmq.stages.tags.network.examples import CategorySets, flatten_lists

_GEOMETRY_TYPES = ("Circle", "LineString", "LinearRing", "Point", "Polygon", "Rectangle")
_GEOMETRY_FEATURES = ("geometry_type", "points_bin", "area_bin")
BEST_FEATURES = (*_GEOMETRY_FEATURES, "keywords")
FEATURE_GROUPS = {
    "geometry type": ("geometry_type",),
    "points and area": ("points_bin", "area_bin"),
    "mean and variance": ("mean_bin", "variance_bin"),
    "simple geometry": _GEOMETRY_FEATURES,
    "only text": ("keywords",),
    "geometry and text": BEST_FEATURES,
    "all": (*BEST_FEATURES, "mean_bin", "variance_bin"),
}
_C_VALUES = (0.03, 0.3, 3.0)
_TOLERANCE = 0.01  # The default of liblinear. A lower value is slower and does not improve the ranking.
_QUERY_BATCH_SIZE = 512


def read_paper_features(db: Database, keys: np.ndarray) -> Columns:
    return db.read_columns("osmq_internal.compute_tag_paper_examples", arguments=[keys])


def build_binary_features(objects: Columns, names: Sequence[str]) -> sparse.csr_array:
    row_count, blocks = len(objects["object_key"]), []
    for name in names:
        rows, columns = flatten_lists(objects[name]) if name == "keywords" else (np.arange(row_count), objects[name])
        if name == "geometry_type":
            columns = np.searchsorted(_GEOMETRY_TYPES, columns.astype(str))
        blocks.append(build_indicator_matrix(rows, columns, (row_count, int(columns.max(initial=0)) + 1)))
    return sparse.hstack(blocks, "csr")


def build_knn_features(objects: Columns) -> sparse.csr_array:
    """The first two columns are the point count and the area, which is rounded so that duplicates can be merged."""
    numeric = sparse.csr_array(np.column_stack([objects["points"], objects["area_m2"].round()]).astype(float))
    return sparse.hstack([numeric, build_binary_features(objects, ("geometry_type", "keywords"))], "csr")


def _find_unique_rows(features: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """Return the index and inverse of np.unique over the rows of `features`."""
    fingerprints = features.astype(float) @ np.random.default_rng(0).random(features.shape[1])
    return np.unique(fingerprints, return_index=True, return_inverse=True)[1:]


def _expand_labels(features: sparse.csr_array, labels: np.ndarray, merge_duplicates: bool) -> tuple[np.ndarray, ...]:
    """Make one training item per object and category. Return the categories, and each item's row, class and weight."""
    category_sets = CategorySets(labels)
    categories = np.array(category_sets.categories, object)
    rows, classes = category_sets.to_indicator_matrix(categories).tocoo().coords
    if not merge_duplicates:
        return categories, rows, classes, np.ones(len(rows))
    unique_rows, inverse = _find_unique_rows(features)
    items, counts = np.unique_counts(classes.astype(np.int64) * len(unique_rows) + inverse[rows])
    return categories, unique_rows[items % len(unique_rows)], items // len(unique_rows), counts


class SvmRanker:
    """A one-vs-rest SVM. `merge_duplicates` replaces equal items by one weighted item, which keeps the optimum."""

    def __init__(self, features: sparse.csr_array, labels: np.ndarray, c: float, merge_duplicates: bool = True) -> None:
        self._categories, rows, classes, weights = _expand_labels(features, labels, merge_duplicates)
        items = features[rows]
        items.indices, items.indptr = items.indices.astype(np.int32), items.indptr.astype(np.int32)
        self._svm = None
        if len(self._categories) > 1:
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                warnings.filterwarnings("ignore", "The number of unique classes")
                self._svm = LinearSVC(C=c, dual=False, tol=_TOLERANCE).fit(items, classes, weights)

    def rank_categories(self, features: sparse.csr_array, count: int) -> np.ndarray:
        unique_rows, inverse = _find_unique_rows(features)
        scores = self._svm.decision_function(features[unique_rows]) if self._svm else np.zeros((len(unique_rows), 1))
        scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
        return self._categories[find_top_columns(scores, count)[inverse]]


def tune_c(features: sparse.csr_array, labels: np.ndarray, is_validation: np.ndarray) -> float:
    """Return the regularization parameter C with the highest precision at 1 on the rows in `is_validation`."""

    def count_hits(c: float) -> int:
        svm = SvmRanker(features[~is_validation], labels[~is_validation], c)
        predictions = svm.rank_categories(features[is_validation], 1)
        return CategorySets(labels[is_validation]).match_predictions(predictions).sum()

    return max(_C_VALUES, key=count_hits)


def rank_by_knn(
    features: sparse.csr_array, labels: np.ndarray, queries: sparse.csr_array, metric: str, count: int
) -> np.ndarray:
    """Rank categories by their most similar object in `features`. Ties go to the more frequent item."""
    categories, rows, classes, weights = _expand_labels(features, labels, merge_duplicates=True)
    items, class_starts = features[rows], np.flatnonzero(np.diff(classes, prepend=-1))
    unique_rows, inverse = _find_unique_rows(queries)
    top_columns = []
    for start in range(0, len(unique_rows), _QUERY_BATCH_SIZE):
        scores = compute_similarities(queries[unique_rows[start : start + _QUERY_BATCH_SIZE]], items, metric)
        top_columns.append(find_top_columns(np.maximum.reduceat(scores + 1e-12 * weights, class_starts, axis=1), count))
    return categories[np.vstack(top_columns)[inverse]]


def compute_similarities(queries: sparse.csr_array, items: sparse.csr_array, metric: str) -> np.ndarray:
    """Apply the paper's formulas 1 and 2: cosine or Euclidean similarity, plus twice the area and point ratios."""
    query_sizes, item_sizes = queries[:, :2].toarray(), items[:, :2].toarray()
    products = query_sizes @ item_sizes.T + (items[:, 2:] @ queries[:, 2:].toarray().T).T
    query_squares, item_squares = (queries * queries).sum(axis=1)[:, None], (items * items).sum(axis=1)
    if metric == "cosine":
        scores = products / np.sqrt(query_squares * item_squares)
    else:
        distances = np.sqrt(np.maximum(query_squares + item_squares - 2 * products, 0))
        scores = 1 - distances / np.maximum(distances.max(axis=1, keepdims=True), 1e-9)
    for column in range(2):
        # The offset gives two areas of 0 the ratio 1.
        query_size, item_size = query_sizes[:, column, None] + 1e-9, item_sizes[:, column] + 1e-9
        scores += 2 * np.minimum(query_size, item_size) / np.maximum(query_size, item_size)
    return scores
