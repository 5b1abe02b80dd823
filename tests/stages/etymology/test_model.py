import numpy as np
import pytest

from osmq.stages.etymology.model import PretrainedModel, RegionalModel, load_pretrained_model, normalize_probabilities
from osmq.stages.etymology.target_encoder import TargetEncoder, encode_city_bitsets

ROW_COUNT = 500
FOLDS = np.arange(ROW_COUNT) % 5


def build_candidates(row_count=ROW_COUNT, **columns):
    return {
        "street_id": np.arange(row_count),
        "qid": np.full(row_count, 7),
        "fold": FOLDS[:row_count],
        "normalized_name": np.full(row_count, "sand", object),
        "may_be_common_noun": np.zeros(row_count, bool),
        "prior_score": np.zeros(row_count),
        **columns,
    }


def fit_and_predict_regional(candidates, labels):
    base_probabilities = np.full(ROW_COUNT, 0.5)
    return RegionalModel.fit(candidates, labels, base_probabilities).predict_proba(candidates, base_probabilities)


def test_regional_model_learns_from_labels():
    assert (fit_and_predict_regional(build_candidates(), np.ones(ROW_COUNT, bool)) > 0.8).all()


def test_regional_model_scores_out_of_fold():
    all_positive = fit_and_predict_regional(build_candidates(), np.ones(ROW_COUNT, bool))
    first_fold_negative = fit_and_predict_regional(build_candidates(), FOLDS != 0)

    assert (first_fold_negative == all_positive)[FOLDS == 0].all()
    assert (first_fold_negative < all_positive)[FOLDS != 0].all()


def test_regional_model_never_raises_common_noun():
    candidates = build_candidates(may_be_common_noun=np.ones(ROW_COUNT, bool))

    assert (fit_and_predict_regional(candidates, np.ones(ROW_COUNT, bool)) == 0.5).all()


@pytest.mark.parametrize("candidates", [build_candidates(0), build_candidates(fold=np.zeros(ROW_COUNT, int))])
def test_regional_model_fit_needs_rows_in_two_folds(candidates):
    row_count = len(candidates["qid"])

    assert RegionalModel.fit(candidates, np.ones(row_count, bool), np.full(row_count, 0.5)) is None


def test_regional_model_predicts_empty_batch():
    model = RegionalModel.fit(build_candidates(), FOLDS != 0, np.full(ROW_COUNT, 0.5))

    assert model.predict_proba(build_candidates(0), np.empty(0)).shape == (0,)


def test_pretrained_model_scores_each_city_without_its_labels():
    candidates = build_candidates(lon=FOLDS + 0.5, lat=np.full(ROW_COUNT, 0.5))
    city_bounds = np.array([[west, 0, west + 1, 1] for west in range(5)])
    model = PretrainedModel.fit(candidates, FOLDS == 0, FOLDS, np.array(list("abcde")), city_bounds)

    probabilities = PretrainedModel.from_arrays(model.to_arrays()).predict_proba(candidates)

    assert probabilities[FOLDS == 0].max() < 0.05


def test_find_city_indices_returns_minus_one_outside_training_cities():
    model = load_pretrained_model()

    mainz, helsinki = model.find_city_indices({"lon": np.array([8.25, 24.9]), "lat": np.array([50.0, 60.2])})

    assert (model.city_names[mainz], helsinki) == ("mainz", -1)


def test_target_encoder_excludes_given_cities():
    candidates, city_indices = build_candidates(3), np.arange(3)
    encoder = TargetEncoder.fit(candidates, np.array([True, False, False]), city_indices)

    assert encoder.transform(candidates, encode_city_bitsets(city_indices))[:, :2].tolist() == [[0, 2], [1, 1], [1, 1]]
    assert encoder.transform(candidates, encode_city_bitsets(np.full(3, -1)))[0].tolist() == [1, 2] * 3


def test_normalize_probabilities_limits_sum_per_part_to_one():
    candidates = {"street_id": np.array([1, 1, 1, 2]), "part_index": np.array([0, 0, 1, 0])}

    assert normalize_probabilities(candidates, np.array([0.9, 0.9, 0.9, 0.4])).tolist() == [0.5, 0.5, 0.9, 0.4]
