import numpy as np
import pytest

from osmq.stages.tags.examples import read_examples, read_examples_in_batches
from osmq.stages.tags.model import TagModel, TrainingSample, draw_training_sample
from osmq.stages.tags.training import load_models, read_training_labels


def test_draw_training_sample_is_bounded_and_keeps_every_category():
    labels = np.array(["building=yes"] * 100_000 + [f"building=yes\x1fshop={index}" for index in range(200)], object)

    sample = draw_training_sample(np.arange(len(labels)), labels, 3_000)

    training_rows = sample.rows[~sample.is_holdout]
    assert 2_700 < len(training_rows) < 3_300
    assert set(labels[training_rows]) == set(labels)
    assert sample.weights[~sample.is_holdout].sum() == pytest.approx(len(labels), rel=0.1)


def test_fit_keeps_identity_calibration_with_empty_holdout(trained_db):
    keys, labels = (column[:30] for column in read_training_labels(trained_db, False).values())
    sample = TrainingSample(np.arange(30), np.ones(30), np.zeros(30, bool))

    model = TagModel.fit(read_examples(trained_db, keys, False), labels, sample)

    assert (model.calibration.slope, model.calibration.intercept) == (1, 0)


@pytest.mark.parametrize("read_function", [read_examples, read_examples_in_batches])
def test_predict_proba_accepts_empty_batch(trained_db, read_function):
    model, examples = load_models(trained_db)[False], read_function(trained_db, np.zeros(0, np.int64), False)

    assert model.predict_proba(examples).shape == (0, len(model.categories))
    assert model.rank_categories(examples, 3).tags.shape == (0, 3)
