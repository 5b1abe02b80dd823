"""Labels override the model for their slice, and correct it for similar ones."""

import csv
import io

import pytest

from osmq import pipeline
from osmq.errors import OsmqError
from osmq.stages.traces import scoring
from osmq.stages.traces.labels import build_training_examples, store_labels
from tests.trace_maps import (
    MIDDLE,
    build_map,
    fetch_causes,
    fetch_findings,
    refresh_traces,
)


def store_label(db, trace, label):
    store_labels(db, {str(db.fetch_row("osmq.trace_slices", trace=trace)["slice_id"]): label})
    refresh_traces(db)


@pytest.mark.parametrize(
    ("key", "label", "cause"),
    [("1", "ok", "no slice 1"), ("1.2E+14", "ok", "spreadsheet"), ("1", "ok;gps", "Use one of")],
)
def test_store_labels_rejects_all_if_one_is_invalid(traces_db, key, label, cause):
    with pytest.raises(OsmqError, match=cause):
        store_labels(traces_db, {str(traces_db.fetch_row("osmq.trace_slices")["slice_id"]): "gps", key: label})
    assert not traces_db.fetch_rows("osmq_data.trace_labels")


def test_label_traces_withdraws_finding_and_counts_edge(mutable_db, cli, tmp_path):
    slice_rows = csv.DictReader(io.StringIO(cli(mutable_db, "traces", "slices", "--anomalous", "--format", "csv").out))
    ids = {row["trace"]: row["id"] for row in slice_rows}
    (tmp_path / "labels.csv").write_text(
        f"id,label\n{ids['private-0']},OK\n{ids['gap-0']},Missing Segment; GPS error\n"
    )
    assert cli(mutable_db, "label", "traces", tmp_path / "labels.csv").status == 0
    assert mutable_db.fetch_row("osmq.models", stage="traces")["details"]["labels"] == 2
    assert fetch_findings(mutable_db, osm_id=MIDDLE["private"])[0]["status"] == "withdrawn"
    assert mutable_db.fetch_row("osmq.way_usage", way_id=MIDDLE["private"])["rides"] == 1


def test_labels_survive_rematch_map_fix_and_trace_removal(mutable_db, cli, tmp_path):
    db = mutable_db
    store_label(db, "gap-0", "missing_segment;gps")
    pipeline.refresh_stages(db, ["traces"], full=True)
    row = db.fetch_row("osmq.trace_slices", trace="gap-0")
    assert (row["cause"], row["second_cause"], row["labelled"]) == ("missing_segment", "gps", True)

    stored_labels = db.fetch_rows("osmq_data.trace_labels")
    build_map(is_fixed=True).load(db, tmp_path)
    assert fetch_causes(refresh_traces(db), "gap-0") == ["ok"]
    assert [row["status"] for row in fetch_findings(db)[:2]] == ["fixed", "fixed"]

    assert cli(db, "traces", "remove", "--all").status == 0
    assert not db.fetch_rows("osmq.way_usage")
    assert not fetch_findings(db, status="open")
    assert db.fetch_rows("osmq_data.trace_labels") == stored_labels


def test_train_model_scores_only_labeled_slice_if_label_agrees(rollback_db, monkeypatch):
    slice_counts, score_slices = [], scoring.score_slices
    monkeypatch.setattr(scoring, "score_slices", lambda db, ids: (slice_counts.append(len(ids)), score_slices(db, ids)))
    store_label(rollback_db, "plain-0", "ok")
    assert slice_counts == [1]


def test_refresh_omits_whole_slice_if_label_has_no_evidence(rollback_db):
    store_label(rollback_db, "contraflow-0", "matcher")
    assert rollback_db.fetch_rows("osmq.way_usage", way_id=MIDDLE["contraflow"]) == []


def test_refresh_restores_prediction_after_label_is_deleted(rollback_db):
    expected = rollback_db.fetch_row("osmq.trace_slices", trace="private-0")
    store_label(rollback_db, "private-0", "ok")
    rollback_db.call_procedure("osmq_internal.delete_traces_label", expected["slice_id"])
    assert refresh_traces(rollback_db).fetch_row("osmq.trace_slices", trace="private-0") == expected


def test_build_training_examples_rejects_renamed_feature():
    with pytest.raises(ValueError, match="old_name"):
        build_training_examples([{"features": {"old_name": 1.0}, "cause": "ok", "second_cause": None}])
