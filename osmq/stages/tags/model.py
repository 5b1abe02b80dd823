"""The category classifier: its training sample, its fit and its calibrated rankings."""

from collections.abc import Collection
from dataclasses import astuple, dataclass
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from threadpoolctl import ThreadpoolController

from osmq.learn.calibration import Calibration
from osmq.learn.sampling import hash_to_uniform
from osmq.stages.tags.network.encoding import Encoder
from osmq.stages.tags.network.examples import CategorySets, Examples
from osmq.stages.tags.network.layers import TagNetwork
from osmq.stages.tags.network.optimizer import train_network

SUGGESTION_COUNT = 10
_MAX_CATEGORIES = 1_500
_HOLDOUT_FRACTION = 0.1
_MAX_HOLDOUT_SIZE = 1_200
_RANKING_BATCH_SIZE = 4_096
# The matrices are too small to gain from BLAS threads, whose synchronization is slow on a loaded machine.
limit_blas_threads = partial(ThreadpoolController().limit, limits=1)


class TrainingSample(NamedTuple):
    """Sorted row indices, their inverse-probability weights, and the mask of the rows reserved for calibration."""

    rows: np.ndarray
    weights: np.ndarray
    is_holdout: np.ndarray


def draw_training_sample(keys: np.ndarray, labels: np.ndarray, max_size: int) -> TrainingSample:
    """Draw about `max_size` rows. Rare categories are oversampled, and each keeps at least one training row."""
    strata = CategorySets(labels).find_rarest_categories()
    sizes = np.bincount(strata)
    relative_rates, scale = np.maximum(sizes, 1) ** -0.3, 1.0
    min_rates = min(10, max(1, max_size // (4 * len(sizes)))) / np.maximum(sizes, 1)
    for _ in range(30):
        rates = np.minimum(np.maximum(scale * relative_rates, min_rates), 1)
        scale *= max_size / float(rates @ sizes)
    probabilities = rates[strata] if len(keys) > max_size else np.ones(len(keys))
    draws = hash_to_uniform(keys)
    min_draws = np.ones(len(sizes))
    np.minimum.at(min_draws, strata, draws)
    is_required = draws == min_draws[strata]
    is_holdout = (hash_to_uniform(keys, 1) < min(_HOLDOUT_FRACTION, _MAX_HOLDOUT_SIZE / len(keys))) & ~is_required
    rows = np.flatnonzero((draws < probabilities) | is_required | is_holdout)
    return TrainingSample(rows, 1 / probabilities[rows], is_holdout[rows])


class Ranking(NamedTuple):
    """Each object's top categories in descending order, and their calibrated probabilities."""

    tags: np.ndarray
    scores: np.ndarray


@dataclass
class TagModel:
    encoder: Encoder
    network: TagNetwork
    # Per category, the mean category count of its objects. It converts the softmax to marginal probabilities.
    label_cardinality: np.ndarray
    calibration: Calibration

    @classmethod
    def fit(
        cls, examples: Examples, labels: np.ndarray, sample: TrainingSample, excluded_categories: Collection[str] = ()
    ) -> Self:
        """Fit on `examples` and `labels`, which are the rows of `sample`."""
        keys, training_categories = examples.objects["object_key"], CategorySets(labels[~sample.is_holdout]).categories
        categories = [name for name in training_categories if name not in excluded_categories][:_MAX_CATEGORIES]
        y_true = CategorySets(labels).to_indicator_matrix(categories)
        rows = np.flatnonzero(~sample.is_holdout & (y_true.sum(axis=1) > 0))
        rows = rows[np.argsort(hash_to_uniform(keys[rows], 2))]
        # Draft objects often have no secondary tags, so half of the examples are masked.
        examples = examples.mask_secondary_tags(hash_to_uniform(keys, 3) < 0.5)
        training_examples = examples.select_rows(rows)
        encoder = Encoder.fit(training_examples, categories)
        targets = sparse.csr_array(y_true[rows] / y_true[rows].sum(axis=1)[:, None])
        with limit_blas_threads():
            network = train_network(encoder.transform(training_examples), targets, sample.weights[rows])
        model = cls(encoder, network, y_true[rows].sum(axis=0) / targets.sum(axis=0), Calibration())
        holdout_rows = np.flatnonzero(sample.is_holdout)
        ranking = model.rank_categories(examples.select_rows(holdout_rows))
        is_correct = CategorySets(labels[holdout_rows]).match_predictions(ranking.tags)
        model.calibration = Calibration().fit(ranking.scores.ravel(), is_correct.ravel(), l2_penalty=5)
        return model

    @property
    def categories(self) -> np.ndarray:
        return self.encoder.classes[: len(self.label_cardinality)]

    def predict_proba(self, examples: Examples) -> np.ndarray:
        """Return the uncalibrated marginal probability of each of `categories`."""
        with limit_blas_threads():
            return self.network.predict_proba(self.encoder.transform(examples)) * self.label_cardinality

    def rank_categories(self, examples: Examples, count: int = SUGGESTION_COUNT) -> Ranking:
        shape = len(examples), min(count, len(self.categories))
        top_columns, top_probabilities = np.zeros(shape, int), np.zeros(shape)
        for start in range(0, len(examples), _RANKING_BATCH_SIZE):
            rows = np.arange(start, min(start + _RANKING_BATCH_SIZE, len(examples)))
            probabilities = self.predict_proba(examples.select_rows(rows))
            top_columns[rows] = find_top_columns(probabilities, count)
            top_probabilities[rows] = np.take_along_axis(probabilities, top_columns[rows], axis=1)
        return Ranking(self.categories.astype(object)[top_columns], self.calibration(top_probabilities.clip(max=0.999)))

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {
            "classes": self.encoder.classes,
            "vocabulary": self.encoder.vocabulary,
            "label_cardinality": self.label_cardinality,
            "calibration": np.array(astuple(self.calibration)),
            **{f"layer_{name}": array for name, array in self.network.weights.items()},
        }

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> Self:
        weights = {name.removeprefix("layer_"): array for name, array in arrays.items() if name.startswith("layer_")}
        encoder = Encoder(arrays["classes"], arrays["vocabulary"])
        return cls(encoder, TagNetwork(weights), arrays["label_cardinality"], Calibration(*arrays["calibration"]))


def find_top_columns(scores: np.ndarray, count: int) -> np.ndarray:
    """Return the column indices of each row's `count` highest scores, in descending order of score."""
    count = min(count, scores.shape[1])
    columns = np.sort(np.argpartition(-scores, count - 1, axis=1)[:, :count], axis=1)
    order = np.argsort(-np.take_along_axis(scores, columns, axis=1), kind="stable")
    return np.take_along_axis(columns, order, axis=1)
