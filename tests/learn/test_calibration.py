import numpy as np
import pytest

from osmq.learn.calibration import Calibration


def test_fit_recovers_true_parameters():
    rng = np.random.default_rng(0)
    scores = rng.random(20_000)
    labels = rng.random(20_000) < Calibration(0.5, -1)(scores)

    fitted = Calibration().fit(scores, labels)

    assert (fitted.slope, fitted.intercept) == pytest.approx((0.5, -1), abs=0.05)


def test_fit_without_rows_keeps_prior():
    assert Calibration(0.5, -1).fit(np.empty(0), np.empty(0)) == Calibration(0.5, -1)
