import json
from functools import partial

import numpy as np

from osmq.evaluation import traces as evaluation
from osmq.evaluation.traces import paper
from osmq.stages.traces.labels import store_labels
from tests.trace_maps import (
    refresh_traces,
)


def test_evaluate_traces_scores_labels_and_injected_faults(mutable_db, cli, monkeypatch):
    db = mutable_db
    monkeypatch.setattr(evaluation, "MAX_REPETITIONS", 2)
    for name in ("rf", "xgb"):
        create_classifier, ranges = paper.CLASSIFIERS[name]
        monkeypatch.setitem(paper.CLASSIFIERS, name, (partial(create_classifier, n_estimators=3), ranges))
    monkeypatch.setattr(evaluation, "MIN_SLICE_COUNT", 15)
    store_labels(db, {str(row["slice_id"]): row["cause"] for row in db.fetch_rows("osmq.trace_slices")})
    before = refresh_traces(db).fetch_rows("osmq.revisions")
    grid = ["--classifier", "dt", "--selection", "pca,corr", "--scale", "--resampling", "smote-u"]
    cli_result = cli(db, "evaluate", "traces", "--json", *grid)
    assert cli_result.status == 0, cli_result.err
    result = json.loads(cli_result.out)
    f1 = {row["method"]: row["f1"] for row in result["planted_anomalies"]}
    assert list(f1) == ["osmq", "paper", "error_indicator", "baseline"]
    assert f1["osmq"] > max(0.85, f1["baseline"])
    assert {row["selection"] for row in result["planted_cause_grid"]} == {"pca", "corr"}
    assert {"ok", "one_way"} <= {row["cause"] for row in result["planted_recall"]}
    assert result["labelled_anomalies"][0]["f1"] > 0.85
    assert db.fetch_rows("osmq.revisions") == before


def test_cross_validate_with_random_search_separates_classes():
    labels = np.arange(160) % 2
    measures = np.random.default_rng(0).normal(size=(160, len(paper.MEASURES))) + 10 * labels[:, None]
    assert paper.Variant("dt").cross_validate(measures, labels, np.arange(160) // 10, 1).tolist() == labels.tolist()
