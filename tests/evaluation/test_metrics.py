import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from osmq.evaluation import classifiers, metrics
from osmq.learn.sampling import hash_to_uniform


def test_compute_classification_metrics_with_known_values():
    scores = metrics.compute_classification_metrics(np.array(list("aaab")), np.array(list("aabb")))
    expected = {"accuracy": 0.75, "precision": 0.875, "recall": 0.75, "f1": 23 / 30, "macro_f1": 11 / 15}
    assert scores == pytest.approx(expected)


@given(st.lists(st.booleans(), min_size=1), st.data())
def test_compute_precision_at_k_averages_ties(y_true, data):
    k = data.draw(st.integers(1, len(y_true)))
    assert metrics.compute_precision_at_k(np.array(y_true), np.zeros(len(y_true)), k) == pytest.approx(np.mean(y_true))


def test_compute_calibration_error_with_known_values():
    y_true, probabilities = np.array([1, 0, 0, 0]), np.array([0.9, 0.9, 0.1, 0.1])
    assert metrics.compute_calibration_error(y_true, probabilities) == pytest.approx((0.4 + 0.1) / 2)


@pytest.mark.parametrize("classifier", classifiers.CLASSIFIERS)
def test_cross_validate_classes_never_trains_on_test_fold(classifier):
    labels, folds = np.array([0, 1] * 20 + [2] * 10), np.array([0] * 20 + [1] * 30)
    features = (labels * 10.0 + hash_to_uniform(np.arange(50)))[:, None]

    predictions = classifiers.cross_validate_classes(classifier, features, labels, folds)

    assert predictions[:40].tolist() == labels[:40].tolist()
    assert 2 not in predictions[40:]
