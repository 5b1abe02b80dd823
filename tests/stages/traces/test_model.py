import numpy as np
import pytest

from osmq.stages.traces import model
from osmq.stages.traces.causes import EVIDENCE_BITS, WHOLE_SLICE_BIT
from osmq.stages.traces.feature_names import FEATURE_NAMES


def predict_causes(cause_model, features):
    surroundings = dict.fromkeys(["open_share", "outside_m", "is_non_highway"], np.zeros(len(features)))
    return model.assign_causes(cause_model.predict_proba(features), surroundings)["cause"].tolist()


def fetch_features(db, trace):
    slice_id = db.fetch_row("osmq.trace_slices", trace=trace)["slice_id"]
    return np.array([db.fetch_row("osmq_data.trace_matches", slice_id=slice_id)["features"]], np.float32)


def test_fit_applies_labels_only_to_similar_slices(traces_db):
    features, other_features = fetch_features(traces_db, "parallel-0"), fetch_features(traces_db, "one_way-0")
    fitted_model = model.CauseModel.fit(np.tile(features, (3, 1)), model.encode_targets([["ok"]] * 3))
    assert predict_causes(fitted_model, np.vstack([features * 1.01, other_features])) == ["ok", "one_way"]


def test_load_pretrained_arrays_has_current_feature_names():
    assert model.load_pretrained_arrays()["names"].tolist() == list(FEATURE_NAMES)


def test_predict_proba_detects_matcher_error(traces_db):
    features = fetch_features(traces_db, "plain-0")
    features[0, FEATURE_NAMES.index("excess_m")] = 250
    assert predict_causes(model.CauseModel.load_pretrained(), features) == ["matcher"]


def test_predict_proba_accepts_zero_rows():
    pretrained_model = model.CauseModel.load_pretrained()
    assert predict_causes(pretrained_model, np.empty((0, len(FEATURE_NAMES)), np.float32)) == []


@pytest.mark.parametrize(
    ("cause", "slice_evidence", "is_sound"),
    [("ok", 0, True), ("gps", EVIDENCE_BITS["gps"], True), ("gps", 0, False), ("matcher", EVIDENCE_BITS["gps"], False)],
)
def test_compute_unsound_bits_keeps_pass_without_evidence_if_anomaly_is_located(cause, slice_evidence, is_sound):
    predictions = {"cause": np.array([cause], object), "second_cause": np.array([None])}
    [bits] = model.compute_unsound_bits(predictions, np.array([slice_evidence]))
    assert (bits & WHOLE_SLICE_BIT == 0) == is_sound
