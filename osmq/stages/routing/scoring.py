"""Stores each fault's confidence, and updates the faults after a diff."""

import shapely

from osmq.db import Database, Keys
from osmq.db.tables import routing as tables
from osmq.learn import store
from osmq.stages.routing.features import update_faults
from osmq.stages.routing.model import ConfidenceModel, stack_features


def write_predictions(db: Database, keys: Keys = None) -> None:
    model = ConfidenceModel(store.require_model(db, "routing", "confidence")["weights"])
    faults = db.read_columns(tables.routing_faults, keys, ["subject", "features"])
    probabilities = model.predict_proba(stack_features(faults["features"]))
    db.replace_rows(tables.routing_scores, {"subject": faults["subject"], "probability": probabilities}, keys)
    db.execute_script("routing/merge_missing_links")


def apply_edits(db: Database, since_edit_count: int) -> None:
    rows = db.execute_script("routing/list_edited_boxes", since_edit_count=since_edit_count)
    if rows:
        update_faults(db, shapely.union_all(shapely.from_wkb([row["box"] for row in rows])))
    write_predictions(db)


def delete_results(db: Database) -> None:
    db.delete_rows(tables.routing_scores)
