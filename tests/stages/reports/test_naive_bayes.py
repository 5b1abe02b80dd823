import math

import numpy as np
import pytest

from osmq.evaluation.reports import evaluate_stage, experiments
from osmq.ingest import gazetteer
from tests.reports import fetch_scores, generate_rows, load_rows


@pytest.fixture
def report_ids(db, tmp_path):
    (tmp_path / "towns.csv").write_text("name,lat,lon\nGatton,-27.56,152.28\n")
    gazetteer.load_files(db, [tmp_path / "towns.csv"])
    rows = [
        (1, "The police have closed the road in Gatton", "yes"),
        (2, "The police and the baker were in Gatton", "no"),
        (3, "All of the roads that were closed are closed", ""),
    ]
    load_rows(db, "id|text|ok", rows, label="ok")
    return [row["report_id"] for _, row in sorted(fetch_scores(db).items())]


def fetch_word_counts(db, forced):
    rows = db.fetch_rows("osmq.report_word_probabilities", forced=forced)
    return {row["word"]: (row["credible_uses"], row["unreliable_uses"]) for row in rows}


@pytest.mark.parametrize(
    ("forced", "expected"),
    [
        (False, {"police": (1, 1), "close": (1, 0), "road": (1, 0), "gatton": (1, 1), "baker": (0, 1)}),
        (True, {"police": (1, 0), "close": (1, 0), "road": (1, 0), "baker": (0, 1)}),
    ],
)
def test_report_word_probabilities_counts(db, report_ids, forced, expected):
    assert fetch_word_counts(db, forced) == expected


def test_report_word_probabilities_user_forced_term(db, report_ids):
    db.connection.execute("INSERT INTO osmq.report_forced_terms VALUES ('The Bakers')")
    assert "baker" not in fetch_word_counts(db, forced=True)


def test_report_word_probabilities_poisoning_message(db):
    chat, news = "lovely weather for ducks and puddles", "bridge collapse injures several drivers"
    rows = [(1, chat, "no"), (2, chat, "no"), (3, news, "yes"), (4, news, "yes"), (5, chat, "yes")]
    load_rows(db, "id|text|ok", rows, label="ok")
    fetch_scores(db)
    assert [fetch_word_counts(db, forced)["weather"][0] for forced in (False, True)] == [1, 0]


def test_naive_bayes_log_odds(db, report_ids):
    [row] = db.fetch_rows("osmq.naive_bayes", [report_ids[:2], report_ids[2:], False])
    # Each of three words has the likelihoods (1 + 1) / (4 + 5) and 1 / (3 + 5). The posterior 0.85 is below 0.9.
    assert (row["log_odds"], row["credible"]) == (pytest.approx(3 * math.log(2 / 9 * 8)), False)


def test_evaluate_stage_compares_methods(db):
    load_rows(db, "id|text|ok", [(i, text, i % 2) for i, text in generate_rows(70)], label="ok")
    fetch_scores(db)

    results = evaluate_stage(db, draws=1).to_dict()

    aucs = {row["method"]: row["auc"] for row in results["folds"]}
    assert min(aucs["osmq"], aucs["paper"], aucs["paper_unforced"]) > 0.8
    assert (aucs["baseline"], {row["labels"] for row in results["few_labels"]}) == (0.5, {35})


def test_summarize_curves_needed_label_count():
    curves = {"offered": np.array([0.5, 0.8, 0.6, 0.8]), "random": np.array([0.5, 0.5, 0.6, 0.7])}
    assert experiments.summarize_curves(curves) == [{"labels": 40, "random": 0.7, "offered": 0.8, "offered_needs": 40}]
