"""The class model. Its base model predicts from a road's features; its context model also sees adjacent labels."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
import xgboost

from osmq.learn import boosting
from osmq.learn.cross_validation import get_fold_model, predict_out_of_fold
from osmq.learn.sampling import hash_to_uniform
from osmq.stages.roadtype.classes import CLASSES, IS_LINK, RANKS
from osmq.stages.roadtype.model_inputs import (
    ModelInputs,
    TrainingSet,
    build_base_matrix,
    build_context_matrix,
    divide_or_nan,
    find_neighboring_classes,
    list_base_columns,
)

# Boosters train concurrently with one thread each, which is faster at this size and independent of the core count.
_COMMON_PARAMETERS = {"max_bin": 32, "nthread": 1}
_BASE_PARAMETERS = {"objective": "multi:softprob", "num_class": len(CLASSES), "max_delta_step": 3} | _COMMON_PARAMETERS
_CONTEXT_PARAMETERS = {
    "max_depth": 7,
    "colsample_bytree": 0.6,
    "colsample_bynode": 0.5,
    "lambda": 5,
} | _COMMON_PARAMETERS
_BASE_PRETRAINING = boosting.BoosterConfig(
    40, _BASE_PARAMETERS | {"eta": 0.25, "max_depth": 5, "colsample_bytree": 0.4, "min_child_weight": 5, "gamma": 2}
)
_BASE_ADAPTATION = boosting.BoosterConfig(
    17, _BASE_PARAMETERS | {"eta": 0.34, "max_depth": 6, "colsample_bytree": 0.25, "min_child_weight": 0.5}, 800
)
_CONTEXT_PRETRAINING = boosting.BoosterConfig(
    120, _CONTEXT_PARAMETERS | {"eta": 0.17, "min_child_weight": 10, "gamma": 3}
)
_CONTEXT_ADAPTATION = boosting.BoosterConfig(
    28, _CONTEXT_PARAMETERS | {"eta": 0.35, "colsample_bytree": 0.4, "colsample_bynode": 0.75}, 1_500
)
# Adaptation starts from this multiple of the pretrained log-odds, so that regional conventions can override them.
_PRETRAINED_MARGIN_SCALE = 0.5
# The context model skips less probable classes unless a neighbor has them, which saves two thirds of its time.
_MIN_CANDIDATE_PROBABILITY = 0.004
# The key prefixes of the base model and the context model in saved files.
_KEY_PREFIXES = ("classifier", "auditor")


@dataclass(frozen=True)
class ClassProbabilities:
    """Arrays of shape (rows, CLASSES). A count is the number of training roads of that class for the row's fold."""

    base: np.ndarray
    base_class_counts: np.ndarray
    context: np.ndarray
    context_class_counts: np.ndarray
    blended: np.ndarray

    @classmethod
    def concatenate(cls, batches: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*(vars(batch).values() for batch in batches), strict=True)))

    def predict_classes(self, class_count: int = len(CLASSES)) -> np.ndarray:
        """Choose among the first `class_count` classes. Near ties go to the rarer class, for recall."""
        frequencies = self.context_class_counts / self.context_class_counts.sum(axis=1, keepdims=True) + 1e-3
        return (self.blended / frequencies**0.2)[:, :class_count].argmax(axis=1)


@dataclass(frozen=True)
class _FoldModel:
    booster: xgboost.Booster
    class_counts: np.ndarray  # As in TrainingSet.
    pretrained_booster: xgboost.Booster | None = None

    def predict_scores(self, matrix: np.ndarray) -> np.ndarray:
        return boosting.predict_booster(self.booster, matrix, _predict_margins(self.pretrained_booster, matrix))

    def correct_for_sampling(self, scores: np.ndarray) -> np.ndarray:
        """Undo the undersampling of frequent classes, and normalize each row of `scores`."""
        scores = scores * np.nan_to_num(divide_or_nan(*self.class_counts)) + 1e-7
        return scores / scores.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class ClassModel:
    """Both dictionaries are keyed by the fold that the booster left out. A pretrained model has only fold 0."""

    base_models: dict[int, _FoldModel]
    context_models: dict[int, _FoldModel]
    feature_names: list[str]

    @classmethod
    def fit(cls, base_set: TrainingSet, context_set: TrainingSet, feature_names: list[str]) -> Self:
        """Pretrain a model."""
        base_model = _fit_base_model(_BASE_PRETRAINING, None, base_set)
        return cls({0: base_model}, {0: _fit_context_model(_CONTEXT_PRETRAINING, None, context_set)}, feature_names)

    def adapt_to_region(
        self, base_sets: Mapping[int, TrainingSet], context_sets: Mapping[int, TrainingSet], thread_count: int = 1
    ) -> Self:
        """Return a model that continues boosting this pretrained one, once per fold."""
        fit_base = partial(_fit_base_model, _BASE_ADAPTATION, self.base_models[0].booster)
        fit_context = partial(_fit_context_model, _CONTEXT_ADAPTATION, self.context_models[0].booster)
        with ThreadPoolExecutor(thread_count) as executor:
            base_models = executor.map(fit_base, base_sets.values())
            context_models = executor.map(fit_context, context_sets.values())
            return replace(
                self,
                base_models=dict(zip(base_sets, base_models, strict=True)),
                context_models=dict(zip(context_sets, context_models, strict=True)),
            )

    def predict_proba(self, inputs: ModelInputs) -> ClassProbabilities:
        """Predict each row with the boosters that left out its folds."""

        def predict_base(model: _FoldModel, mask: np.ndarray) -> np.ndarray:
            return model.predict_scores(build_base_matrix(inputs.features[mask], inputs.base_counts[mask]))

        def predict_context(model: _FoldModel, mask: np.ndarray) -> np.ndarray:
            counts, scores = inputs.context_counts[mask], base[mask] / 10
            rows, candidates = np.nonzero((base[mask] > _MIN_CANDIDATE_PROBABILITY) | find_neighboring_classes(counts))
            matrix = build_context_matrix(inputs.features[mask], counts, rows, candidates)
            scores[rows, candidates] = model.predict_scores(matrix)
            return scores

        base, base_class_counts = _predict_folds(self.base_models, inputs.base_folds, predict_base)
        context, context_class_counts = _predict_folds(self.context_models, inputs.context_folds, predict_context)
        context_weights = (0.25 + 0.5 * inputs.labeled_fractions)[:, None]
        blended = (1 - context_weights) * base + context_weights * context
        return ClassProbabilities(base, base_class_counts, context, context_class_counts, blended)

    def compute_feature_importance(self) -> dict[str, float]:
        boosters = [model.booster for model in self.base_models.values()]
        return boosting.compute_feature_importance(boosters, list_base_columns(self.feature_names))

    def to_arrays(self) -> dict[str, np.ndarray]:
        arrays = {"feature_names": np.array(self.feature_names)}
        for prefix, models in zip(_KEY_PREFIXES, (self.base_models, self.context_models), strict=True):
            arrays[f"{prefix}_folds"] = np.array(list(models))
            for fold, model in models.items():
                arrays[f"{prefix}_{fold}"] = boosting.serialize_booster(model.booster)
                arrays[f"{prefix}_{fold}_counts"] = model.class_counts
            if model.pretrained_booster:
                arrays[f"{prefix}_pretrained"] = boosting.serialize_booster(model.pretrained_booster)
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        def read_booster(key: str) -> xgboost.Booster:
            booster = boosting.deserialize_booster(arrays[key])
            booster.set_param({"nthread": 1})
            return booster

        def read_fold_models(prefix: str) -> dict[int, _FoldModel]:
            pretrained = read_booster(f"{prefix}_pretrained") if f"{prefix}_pretrained" in arrays else None
            return {
                fold: _FoldModel(read_booster(f"{prefix}_{fold}"), arrays[f"{prefix}_{fold}_counts"], pretrained)
                for fold in arrays[f"{prefix}_folds"].tolist()
            }

        base_models, context_models = map(read_fold_models, _KEY_PREFIXES)
        return cls(base_models, context_models, arrays["feature_names"].tolist())


def _predict_margins(pretrained: xgboost.Booster | None, matrix: np.ndarray) -> np.ndarray | None:
    if pretrained is None:
        return None
    return _PRETRAINED_MARGIN_SCALE * pretrained.inplace_predict(matrix, predict_type="margin")


def _fit_base_model(
    config: boosting.BoosterConfig, pretrained: xgboost.Booster | None, data: TrainingSet
) -> _FoldModel:
    matrix = build_base_matrix(data.features, data.neighbor_counts)
    booster = config.fit(matrix, data.labels, data.weights, _predict_margins(pretrained, matrix))
    return _FoldModel(booster, data.class_counts, pretrained)


def _fit_context_model(
    config: boosting.BoosterConfig, pretrained: xgboost.Booster | None, data: TrainingSet
) -> _FoldModel:
    """Train on each road's label and a weighted sample of negative classes, most of them plausible."""
    has_similar_rank = (np.abs(RANKS[data.labels, None] - RANKS) <= 1.1) & ~IS_LINK
    is_plausible = has_similar_rank | find_neighboring_classes(data.neighbor_counts)
    sampling_rates = np.where(is_plausible, 0.6, 0.08) * (data.class_counts[0] > 0)
    sampling_rates[np.arange(len(data.labels)), data.labels] = 1
    pair_keys = data.way_ids[:, None] * len(CLASSES) + np.arange(len(CLASSES))
    rows, candidates = np.nonzero(hash_to_uniform(pair_keys, 3) < sampling_rates)
    matrix = build_context_matrix(data.features, data.neighbor_counts, rows, candidates)
    weights = data.weights[rows] / sampling_rates[rows, candidates]
    booster = config.fit(matrix, data.labels[rows] == candidates, weights, _predict_margins(pretrained, matrix))
    return _FoldModel(booster, data.class_counts, pretrained)


def _predict_folds(
    models: dict[int, _FoldModel], folds: np.ndarray, predict_scores: Callable[[_FoldModel, np.ndarray], np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Return the out-of-fold probabilities, and the class counts of each row's model."""

    def predict_fold(fold: int, mask: np.ndarray) -> np.ndarray:
        model = get_fold_model(models, fold)
        probabilities = model.correct_for_sampling(predict_scores(model, mask))
        return np.stack(np.broadcast_arrays(probabilities, model.class_counts[0]), axis=1, dtype=np.float32)

    results = predict_out_of_fold(folds, predict_fold, (2, len(CLASSES)))
    return results[:, 0], results[:, 1]
