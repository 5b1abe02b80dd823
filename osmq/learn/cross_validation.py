"""Folds and out-of-fold prediction. Spatial folds come from the SQL function osmq.fold."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np

from osmq.learn.sampling import hash_to_uniform


def assign_random_folds(keys: np.ndarray, fold_count: int, seed: int = 0) -> np.ndarray:
    return (hash_to_uniform(keys, seed + 1_000) * fold_count).astype(np.int16)


def iter_folds(folds: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Yield each fold that occurs in `folds`, with the mask of its rows."""
    for fold in np.unique(folds):
        yield int(fold), folds == fold


def predict_out_of_fold(
    folds: np.ndarray, predict_fold: Callable[[int, np.ndarray], np.ndarray], row_shape: tuple[int, ...] = ()
) -> np.ndarray:
    """Collect `predict_fold(fold, test_mask)` for every fold, in row order.

    `predict_fold` predicts the rows in `test_mask` with a model that was not trained on `fold`. `row_shape` is the
    shape of one row's prediction; it matters only if `folds` is empty.
    """
    if not len(folds):
        return np.empty((0, *row_shape))
    predictions = np.concatenate([predict_fold(fold, test_mask) for fold, test_mask in iter_folds(folds)])
    ordered_predictions = np.empty_like(predictions)
    ordered_predictions[np.argsort(folds, kind="stable")] = predictions
    return ordered_predictions


def get_fold_model[Model](models: Mapping[int, Model], fold: int) -> Model:
    """Return the model that left out `fold`. If that fold had no training rows, every model left it out."""
    return models[fold] if fold in models else next(iter(models.values()))
