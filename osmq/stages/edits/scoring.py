"""Scores the logged edits. Each is scored once, so a diff costs in proportion to its size."""

from dataclasses import astuple, fields

from osmq.db import Database, Keys
from osmq.db.database import rows_to_columns
from osmq.stages.edits.evidence import EditScore, apply_evidence
from osmq.stages.edits.features import create_name_model_loader, read_features
from osmq.stages.edits.reasons import explain_edit
lazy from osmq.db.batches import split_keys
lazy from osmq.db.tables.edits import edit_scores
lazy from osmq.learn import store
lazy from osmq.stages.edits.model import EditModel

_BATCH_SIZE = 10_000


def load_pretrained_model() -> EditModel:
    return EditModel.from_arrays(store.deserialize_arrays(store.get_pretrained_path("edits", "model.npz").read_bytes()))


def write_predictions(db: Database, keys: Keys = None) -> None:
    """Delete the expired edits, and score those without a score. `keys` is ignored."""
    db.execute_script("edits/delete_expired_edits")
    if len(edit_ids := db.read_columns("osmq_internal.unscored_edits")["edit_id"]):
        model, load_name_model = load_pretrained_model(), create_name_model_loader(db)
        for batch_ids in split_keys(edit_ids, _BATCH_SIZE):
            columns = read_features(db, batch_ids, load_name_model)
            rows = (dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True))
            scores = [
                EditScore(int(row["edit_id"]), float(probability), *explain_edit(row))
                for row, probability in zip(rows, model.predict_proba(columns), strict=True)
            ]
            values = [astuple(score) for score in apply_evidence(db, batch_ids, scores)]
            db.copy_rows(edit_scores, rows_to_columns([field.name for field in fields(EditScore)], values))
    db.execute_script("edits/delete_unreported_deletions")


def apply_edits(db: Database, since_edit_count: int) -> None:
    write_predictions(db)


def delete_results(db: Database) -> None:
    db.delete_rows(edit_scores)
