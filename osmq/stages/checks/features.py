"""A check reads the public views, so this stage has no features."""

from osmq.db import Database


def materialize_inputs(db: Database, changed_inputs: set[str]) -> None:
    pass


def compute_features(db: Database, changed_inputs: set[str]) -> None:
    pass
