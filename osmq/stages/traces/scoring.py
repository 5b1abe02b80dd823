"""Stores each slice's causes, and the usage that follows from them."""

import numpy as np

from osmq.db import Database, Keys, batches
from osmq.db.settings import get_setting
from osmq.db.tables import traces as tables
from osmq.learn import store
from osmq.stages.traces import matching
from osmq.stages.traces.model import CauseModel, assign_causes, compute_unsound_bits
lazy from osmq.stages.traces import detours

_SLICE_BATCH_SIZE = 50_000


def write_predictions(db: Database, keys: Keys = None) -> None:
    """Score the slices with these `keys` (default: those that are new or labelled), and update the usage."""
    score_slices(db, db.read_columns("osmq_internal.outdated_slices")["slice_id"] if keys is None else np.asarray(keys))
    db.call_function("osmq_internal.update_trace_results")


def score_slices(db: Database, slice_ids: np.ndarray) -> None:
    """Store the predictions that changed, and mark their edges for `write_predictions`. A label overrides the model."""
    if not len(slice_ids):
        return
    model = CauseModel.load_pretrained(store.load_model(db, "traces", "causes"))
    threshold = get_setting(db, "traces.anomaly_probability")
    for batch_ids in batches.split_keys(slice_ids, _SLICE_BATCH_SIZE):
        slices = db.read_columns("osmq_internal.trace_model_inputs", batch_ids)
        predictions = assign_causes(model.predict_proba(np.stack(slices["features"].tolist())), slices, threshold)
        is_labeled = slices["label"].astype(bool)
        predictions["anomaly_probability"][is_labeled] = slices["label"][is_labeled] != "ok"
        predictions["cause"][is_labeled] = slices["label"][is_labeled]
        predictions["second_cause"][is_labeled] = slices["second_label"][is_labeled]
        predictions["unsound_bits"] = compute_unsound_bits(predictions, slices["slice_evidence"])
        with db.transaction():
            db.execute_script("traces/create_new_predictions")
            db.copy_rows(
                "pg_temp.new_predictions", {"slice_id": slices["slice_id"], "labelled": is_labeled, **predictions}
            )
            db.execute_script("traces/merge_predictions")


def apply_edits(db: Database, since_edit_count: int) -> None:
    """Match again the traces near an edit, and search again for the trips whose shortest route it can change."""
    rows = db.execute_script("traces/delete_edited_matches", since=since_edit_count)
    matching.match_traces(db, {row["trace_id"] for row in rows})
    detours.update_shortest_routes(db)
    write_predictions(db)


def delete_results(db: Database) -> None:
    for table in (tables.trace_predictions, tables.trace_error_indicators, tables.way_usage, tables.trace_statistics):
        db.delete_rows(table)
