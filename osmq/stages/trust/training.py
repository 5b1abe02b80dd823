"""Calibrates the pretrained risk model on the region's last two years."""

from osmq.db import Database
from osmq.learn import store
from osmq.stages.trust.features import get_history_end, read_tag_examples
lazy from osmq.stages.trust.model import HORIZON, load_pretrained_model


def train_model(db: Database) -> None:
    if history_end := get_history_end(db):
        model, details = load_pretrained_model().calibrate(read_tag_examples(db, history_end - HORIZON, history_end))
        store.save_model(db, "trust", "risk", model.to_arrays(), details)
    else:
        store.delete_model(db, "trust", "risk")
