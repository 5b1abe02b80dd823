"""The model is pretrained by benchmarks/edits_model.py."""

from osmq.db import Database


def train_model(db: Database) -> None:
    """Do nothing: one region's recent edits include too few reverts to train on."""
