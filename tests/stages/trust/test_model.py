"""The risk model and its evaluation, on a synthetic town whose highway=road values are corrected."""

import json

import numpy as np
import pytest

from osmq.stages.trust import scoring
from osmq.stages.trust.features import read_tag_examples
from osmq.stages.trust.model import HORIZON, RiskModel, load_pretrained_model
from tests.histories import HistoryBuilder, get_time


def build_town(corrector_count):
    history = HistoryBuilder()
    for way_id in range(1, 201):
        highway = "road" if way_id % 5 == 0 else "residential"
        history.begin_upload(0, 1).add_way(
            way_id, [2 * way_id, 2 * way_id + 1], highway=highway, name=None if way_id % 2 else "Quay"
        )
        if way_id % 5 == 0 and way_id > 5:
            history.begin_upload(1000, 100 + way_id % corrector_count).add_way(way_id, highway="service")
    return history.begin_upload(1200, 2).add_way(1, name="mill st.")


def read_last_examples(db):
    return read_tag_examples(db, get_time(1200) - HORIZON, get_time(1200))


@pytest.fixture(scope="module")
def db(database_factory, tmp_path_factory):
    with database_factory() as db:
        build_town(corrector_count=199).load_and_score(db, tmp_path_factory.mktemp("town"))
        yield db


def test_list_roads_prints_the_highest_risks_with_reasons(db, cli):
    reasons = {
        row["way_id"]: row["risk_reason"] for row in json.loads(cli(db, "trust", "roads", "--format", "json").out)
    }
    assert set(list(reasons)[:2]) == {1, 5}
    assert reasons[5].startswith("Most at risk is highway=road: it stands for a class that nobody has determined")
    assert reasons[1].startswith("Most at risk is name=mill st.: it looks shortened or irregularly written")


def test_road_trust_highway_risk_is_at_most_correction_risk(db):
    roads = db.read_columns("osmq.road_trust", columns=["highway_risk", "correction_risk"])
    assert len(roads["highway_risk"]) == 200
    assert ((roads["highway_risk"] > 0) & (roads["highway_risk"] <= roads["correction_risk"])).all()
    assert (roads["correction_risk"] < 1).all()


def test_write_predictions_with_keys_equals_a_full_run(db):
    before = db.read_columns("osmq_data.correction_risks")
    scoring.write_predictions(db, [1, 5, 10**9])
    np.testing.assert_equal(db.read_columns("osmq_data.correction_risks"), before)


def test_evaluate_trust_compares_the_methods_on_the_last_two_years(db, cli):
    result = json.loads(cli(db, "evaluate", "trust", "--json").out)
    methods = {row["method"]: row for row in result["future"]}
    assert (methods["osmq"]["roads"], methods["osmq"]["corrected"]) == (200, 39)
    assert methods["osmq"]["auc"] > 0.95
    assert methods["baseline"]["auc"] == pytest.approx(0.5, abs=0.05)
    assert methods["paper"]["auc"] == pytest.approx(0.5, abs=0.05)
    samples = {row["sample"]: row for row in result["table_10"]}
    # The paper's classes leave out highway=road, and nobody here has set all six tags.
    assert (samples["all"]["roads"], samples["all"]["commonest"]) == (199, pytest.approx(160 / 199))
    assert (samples["trusted"]["roads"], samples["trusted"]["accuracy"]) == (0, None)


def test_calibrate_weights_many_correctors_more_than_one(db, database_factory, tmp_path):
    pretrained_model = load_pretrained_model()
    with database_factory() as mass_edit_db:
        build_town(corrector_count=1).load_and_score(mass_edit_db, tmp_path)
        many_calibration, single_calibration = (
            pretrained_model.calibrate(read_last_examples(region))[0].calibration for region in (db, mass_edit_db)
        )
    # No residential street was corrected.
    low_risk = np.array(0.01)
    assert many_calibration(low_risk) < single_calibration(low_risk) < pretrained_model.calibration(low_risk)


def test_fit_ranks_the_corrected_value_first(db):
    tags = read_last_examples(db)
    priors = {"highway=road": (0, 1), "name=*": (0, 1)}

    model = RiskModel.fit(tags, priors, np.ones(len(tags["key"])), np.zeros(len(tags["key"]), int), np.array([True]))

    is_placeholder = np.unique(tags["way_id"]) % 5 == 0
    assert model.predict_proba(tags)[is_placeholder].min() > 0.5 > model.predict_proba(tags)[~is_placeholder].max()


def test_predict_proba_and_calibrate_accept_zero_rows(db):
    tags = {name: column[:0] for name, column in read_last_examples(db).items()}

    model, details = load_pretrained_model().calibrate(tags)

    assert (model.predict_proba(tags).shape, details["calibrated_on_roads"]) == ((0,), 0)
