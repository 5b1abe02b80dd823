"""Stores each road's probability of a correction."""

from osmq.db import Database, Keys
from osmq.db.tables.trust import correction_risks
from osmq.learn import store
from osmq.stages.trust.features import get_history_end, read_tag_features, update_features
lazy from osmq.stages.trust.model import RiskModel


def write_predictions(db: Database, keys: Keys = None) -> None:
    if history_end := get_history_end(db):
        model = RiskModel.from_arrays(store.require_model(db, "trust", "risk"))
        db.replace_rows(correction_risks, model.predict_risks(read_tag_features(db, history_end, keys)), keys)
    else:
        delete_results(db)


def apply_edits(db: Database, since_edit_count: int) -> None:
    rows = db.execute_script("trust/list_edited_highways", since_edit_count=since_edit_count)
    if way_ids := [row["way_id"] for row in rows]:
        update_features(db, way_ids)
        write_predictions(db, way_ids)


def delete_results(db: Database) -> None:
    db.delete_rows(correction_risks)
