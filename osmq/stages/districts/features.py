"""Defines the districts. Their measures are results, which scoring.py writes."""

from osmq.db import Database


def materialize_inputs(db: Database, changed_inputs: set[str]) -> None:
    """This stage starts no workers."""


def compute_features(db: Database, changed_inputs: set[str]) -> None:
    db.execute_script("districts/reset_districts")
