"""This stage has no model. Reviews calibrate each check's confidence, as for any pattern of findings."""

from osmq.db import Database


def train_model(db: Database) -> None:
    pass
