from dataclasses import replace

import numpy as np
import pytest

from osmq.stages.roadtype.classes import CLASSES
from osmq.stages.roadtype.dataset import read_dataset
from osmq.stages.roadtype.model import ClassModel
from osmq.stages.roadtype.model_files import load_active_arrays
from osmq.stages.roadtype.model_inputs import ModelInputs


@pytest.fixture(scope="module")
def model(scored_region):
    return ClassModel.from_arrays(load_active_arrays(scored_region.db))


@pytest.fixture(scope="module")
def inputs(scored_region, model):
    return next(read_dataset(scored_region.db).iter_model_inputs(np.arange(5), model.feature_names))


def test_predict_proba_with_zero_rows(model, inputs):
    empty_inputs = ModelInputs(*(array[:0] for array in vars(inputs).values()))
    assert model.predict_proba(empty_inputs).blended.shape == (0, len(CLASSES))


def test_predict_proba_with_untrained_fold(model, inputs):
    probabilities = model.predict_proba(replace(inputs, base_folds=np.full(5, 99), context_folds=np.full(5, 99)))
    assert probabilities.blended.sum(axis=1) == pytest.approx(np.ones(5))
