import random

import numpy as np
import pytest

from benchmarks.reports_model import FILE_SUFFIX, INFORMATIVE, UNRELATED, TrainingSet
from osmq import pipeline
from osmq.db.tables import reports as tables
from osmq.errors import OsmqError
from osmq.ingest import changes, gazetteer
from osmq.stages.reports import scoring
from osmq.stages.reports.labels import store_labels
from osmq.stages.reports.text.corpus import Corpus
from tests.maps import MapBuilder
from tests.reports import FILLER_WORDS, fetch_scores, generate_rows, load_rows


@pytest.fixture(scope="module")
def prior_scores(module_db):
    texts = [
        "Police say 3 dead and 200 homes evacuated as the river floods",
        "omg i love my cat lol",
        "Wir brauchen dringend Hilfe, das Wasser steigt und die Kinder sind im Haus",
        "हाम्रो गाउँमा घर भत्कियो, पाल र खाना चाहियो",
    ]
    with module_db.transaction() as transaction:
        transaction.force_rollback = True
        load_rows(module_db, "id|text", enumerate(texts))
        return fetch_scores(module_db)


def load_labeled_rows(db, row_count, label_count):
    rows = [(i, text, 1 - i % 2 if i < label_count else "") for i, text in generate_rows(row_count)]
    load_rows(db, "id|text|ok", rows, label="ok")


@pytest.fixture(scope="module")
def trained_scores(module_db):
    """The scores of 100 reports with 60 labels, of which that of report 0 contradicts its text."""
    with module_db.transaction() as transaction:
        transaction.force_rollback = True
        load_labeled_rows(module_db, 100, 60)
        store_labels(module_db, {"0": "unreliable"})
        return fetch_scores(module_db)


def test_write_predictions_prior_ranks_by_informativeness(prior_scores):
    assert prior_scores["0"]["probability"] > 0.8 > 0.2 > prior_scores["1"]["probability"]
    assert '"lol" -' in prior_scores["1"]["reasons"]


def test_write_predictions_prior_does_not_classify(prior_scores):
    assert {row["credible"] for row in prior_scores.values()} == {None}


def test_write_predictions_unknown_language(prior_scores):
    assert {(prior_scores[key]["basis"], prior_scores[key]["probability"]) for key in "23"} == {
        ("unknown_language", None)
    }


def test_write_predictions_single_label_leaves_empty_fold(db):
    load_labeled_rows(db, 10, 1)
    assert {(row["basis"], row["credible"]) for key, row in fetch_scores(db).items() if key != "0"} == {
        ("few_verdicts", None)
    }


@pytest.mark.parametrize("text", ["the same few words", "!", "_"])
def test_write_predictions_constant_text(db, text):
    load_rows(db, "id|text|ok", [(i, text, i % 2) for i in range(60)], label="ok")
    assert len(fetch_scores(db)) == 60


def test_write_predictions_learns_from_labels(trained_scores):
    assert np.mean([trained_scores[str(i)]["credible"] == (i % 2 == 0) for i in range(60, 100)]) >= 0.9
    assert '"blue" +' in trained_scores["98"]["reasons"]


def test_write_predictions_ranks_uncertain_unlabeled_reports_first(trained_scores):
    rows = sorted((row for row in trained_scores.values() if row["ask_rank"]), key=lambda row: row["ask_rank"])
    certainties = [abs(row["probability"] - 0.5) for row in rows]
    assert len(rows) == 40
    assert certainties[0] <= np.median(certainties)


def test_write_predictions_excludes_own_label(trained_scores):
    row = trained_scores["0"]
    assert (row["credible"], row["probability"] > 0.5) == (False, True)


def test_write_predictions_independent_of_batch_size(database_factory, monkeypatch):
    rows = [(i, text, f"2020-01-{i % 9 + 1:02}", i % 2 if i < 40 else "") for i, text in generate_rows(80)]
    rows += [("copy", rows[50][1], "", ""), ("other", "Wir brauchen Hilfe", "", "")]
    with database_factory() as db:
        load_rows(db, "id|text|date|ok", rows, label="ok")
        expected = fetch_scores(db)
        monkeypatch.setattr("osmq.stages.reports.deployments.BATCH_SIZE", 30)
        assert pipeline.refresh_stages(db, ["reports"], full=True)[0].status == "done"
        assert fetch_scores(db) == expected


def test_train_model_uses_labels_outside_statistics_sample(db, monkeypatch):
    monkeypatch.setattr("osmq.stages.reports.deployments.MAX_SAMPLE_SIZE", 40)
    load_labeled_rows(db, 200, 40)
    assert np.mean([row["credible"] == (int(key) % 2 == 0) for key, row in fetch_scores(db).items()]) > 0.9


@pytest.mark.parametrize(
    ("labels", "message"),
    [({"2": "credible", "1": "credible"}, r"several deployments \(a, b\)"), ({"99": "credible"}, "no loaded report")],
)
def test_store_labels_unresolved_id(db, labels, message):
    load_rows(db, "id|text", [(1, "flood"), (2, "rain")], deployment="a")
    load_rows(db, "id|text", [(1, "fire")], deployment="b")
    with pytest.raises(OsmqError, match=message):
        store_labels(db, labels)
    assert db.fetch_rows(tables.report_labels) == []


def test_store_labels_qualified_id_survives_reload(db):
    for deployment in "ab":
        load_rows(db, "id|text", [(1, "flood")], deployment=deployment)
    assert store_labels(db, {"b:1": "Unreliable", "99": "credible"}) == 1
    load_rows(db, "id|text|ok", [(1, "flood", "yes")], deployment="b", label="ok")
    assert {row["deployment"]: row["verdict"] for row in db.fetch_rows("osmq.report_credibility")} == {
        "a": None,
        "b": False,
    }


def test_compute_features_places(db, tmp_path):
    (tmp_path / "towns.csv").write_text("name,lat,lon\nGatton,-27.56,152.28\nGatton,51.25,-0.17\nDalby,-27.18,151.26\n")
    gazetteer.load_files(db, [tmp_path / "towns.csv"])
    rows = [
        ("near", "Flood in Gatton", -27.57, 152.3),
        ("far", "Flood in Dalby", -27.57, 152.3),
        ("copy", "flood in gatton!", -27.57, 152.3),
        ("other", "Flood in Gatton", -27.5, 152.3),
        ("named", "Boats to Gatton", "", ""),
        ("unnamed", "Boats", "", ""),
        *((f"default{i}", text, -27, 153) for i, text in generate_rows(5)),
    ]
    load_rows(db, "id|text|lat|lon", rows)
    expected = {
        "far": (False, False, None, -27.57),
        "other": (True, False, None, -27.5),
        "near": (True, False, fetch_scores(db)["copy"]["report_id"], -27.57),
        "named": (None, True, None, -27.56),
        "unnamed": (None, False, None, None),
        "default0": (None, True, None, -27),
    }
    query = """SELECT source_id, place_agrees, approximate, c.duplicate_of, st_y(c.geom)
        FROM osmq.report_credibility AS c JOIN osmq.report_features USING (report_id)"""
    assert {
        row.pop("source_id"): tuple(row.values()) for row in db.connection.execute(query)
    }.items() >= expected.items()


def test_apply_edits_updates_only_mentioning_reports(database_factory, tmp_path):
    query = """SELECT c.geom IS NOT NULL AS is_placed, s.ctid::text, c.ask_rank
        FROM osmq.report_credibility AS c JOIN osmq_data.report_scores AS s USING (report_id) ORDER BY source_id"""
    builder = MapBuilder(lon=25, lat=60)
    way_id = builder.add_way([(0, -500), (0, 500)], highway="primary", name="Mill Road")
    (tmp_path / "rename.osc").write_text(
        f'<osmChange version="0.6"><modify><way id="{way_id}" version="9" timestamp="2030-01-01T00:00:00Z">'
        '<nd ref="1"/><nd ref="2"/><tag k="highway" v="primary"/><tag k="name" v="Oak Street"/>'
        "</way></modify></osmChange>"
    )
    with database_factory() as db:
        builder.load(db, tmp_path)
        load_rows(db, "id|text", [(1, "Mill Road is closed"), (2, "Oak St is flooded"), (3, "We need tents")])
        fetch_scores(db)
        changes.load_files(db, [tmp_path / "rename.osc"])
        before = db.connection.execute(query).fetchall()
        # The first label arrives together with the edit, so no model exists yet.
        store_labels(db, {"1": "credible"})

        with db.acquire_write_lock(), db.transaction():
            scoring.apply_edits(db, 0)

        after = db.connection.execute(query).fetchall()
    assert [row["is_placed"] for row in before + after] == [True, False, False, False, True, False]
    assert (after[2], [row["ask_rank"] for row in after]) == (before[2], [None, 1, 2])


def test_fit_prior_keeps_only_terms_of_several_events(tmp_path):
    generator = random.Random(0)
    examples = [("damage", INFORMATIVE), ("hugs", "Related - but not informative"), ("pizza", UNRELATED)] * 15
    for event in ("alpha", "beta", "gamma"):
        rows = [f"{word} {event} {' '.join(generator.sample(FILLER_WORDS, 4))},{label}" for word, label in examples]
        (tmp_path / f"{event}{FILE_SUFFIX}").write_text("\n".join(["Tweet Text,Informativeness", *rows]))

    prediction = (
        TrainingSet.from_directory(tmp_path).fit_prior().predict(Corpus.from_texts(["damage", "hugs", "alpha"]))
    )

    assert prediction.logits[0] > prediction.logits[1] + 2
    assert prediction.is_known_word.tolist() == [True, True, False]
