"""This stage has no model: a rating follows from a stated rule."""

from osmq.db import Database


def train_model(db: Database) -> None:
    pass
