"""Corrects the pretrained model with the user's labels."""

import hashlib

from osmq.db import Database
from osmq.db.tables import traces as tables
from osmq.learn import get_library_versions, store
from osmq.stages.traces import labels, scoring
from osmq.stages.traces.model import PRETRAINED_MODEL_PATH, CauseModel, encode_targets


def train_model(db: Database) -> None:
    """Store the correction, if there are labels. Scored slices are scored again only if its trees changed."""
    labels.copy_label_features(db)
    rows = sorted(
        (row for row in db.fetch_rows(tables.trace_labels) if row["features"]), key=lambda row: row["slice_id"]
    )
    stored_model = db.fetch_row("osmq.models", stage="traces", name="causes")
    stored_details, details = stored_model["details"] if stored_model else {}, {}
    if rows:
        features, cause_lists = labels.build_training_examples(rows)
        digest = hashlib.sha256(
            PRETRAINED_MODEL_PATH.read_bytes() + features.tobytes() + f"{cause_lists}{get_library_versions()}".encode()
        )
        if stored_details.get("basis") == (basis := digest.hexdigest()[:16]):
            return
        model = CauseModel.fit(features, encode_targets(cause_lists))
        details = {"labels": len(rows), "basis": basis, "correction": model.compute_correction_digest()}
        store.save_model(db, "traces", "causes", model.to_arrays(), details)
    else:
        store.delete_model(db, "traces", "causes")
    if details.get("correction") != stored_details.get("correction"):
        scoring.score_slices(db, db.read_columns(tables.trace_predictions, columns=["slice_id"])["slice_id"])
