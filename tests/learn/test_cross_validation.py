import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from osmq.learn.boosting import BoosterConfig, FoldModels, predict_booster
from osmq.learn.cross_validation import assign_random_folds, predict_out_of_fold

FEATURES = np.arange(60, dtype=np.float32)[:, None] % 3


def test_assign_random_folds_is_balanced():
    assert np.bincount(assign_random_folds(np.arange(10_000), 10)) == pytest.approx([1000] * 10, rel=0.1)


@given(st.lists(st.integers(0, 4)))
def test_predict_out_of_fold_keeps_row_order(folds):
    predictions = predict_out_of_fold(np.array(folds), lambda fold, mask: np.flatnonzero(mask) * 10 + fold)
    assert predictions.tolist() == [index * 10 + fold for index, fold in enumerate(folds)]


def test_predict_booster_with_zero_rows_and_several_classes():
    booster = BoosterConfig(1, {"objective": "multi:softprob", "num_class": 3}).fit(FEATURES, FEATURES[:, 0])
    assert predict_booster(booster, FEATURES[:0]).shape == (0, 3)


def test_fold_models_predict_zero_rows_and_unseen_fold():
    models = FoldModels.fit(BoosterConfig(5), FEATURES, FEATURES[:, 0] > 0, np.arange(60) % 2, np.zeros(60))

    assert (
        models.predict_proba(FEATURES[:0]).shape == models.predict_out_of_fold(FEATURES[:0], np.empty(0)).shape == (0,)
    )
    assert (models.predict_out_of_fold(FEATURES[:2], np.array([4, 4]), np.zeros(2)) > 0.5).tolist() == [False, True]
