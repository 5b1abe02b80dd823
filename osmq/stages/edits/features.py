"""Reads the features of logged edits, and adds those of their names."""

from collections.abc import Callable
from functools import cache

lazy import numpy as np
lazy from rapidfuzz import fuzz, utils

from osmq.db import Columns, Database, Keys
from osmq.stages.edits.names import NameModel

_MAX_ROUTE_REWORDING_DISTANCE = 0.5


def materialize_inputs(db: Database, changed_inputs: set[str]) -> None:
    """Do nothing: ingest writes the edit log."""


def compute_features(db: Database, changed_inputs: set[str]) -> None:
    """Do nothing: the features of an edit are read once, when it is scored."""


def create_name_model_loader(db: Database) -> Callable[[], NameModel]:
    """Return a function that builds the region's name model on its first call."""
    return cache(lambda: NameModel(row["name"] for row in db.fetch_rows("osmq_internal.sampled_names")))


def read_features(db: Database, edit_ids: Keys, load_name_model: Callable[[], NameModel]) -> Columns:
    columns = db.read_columns("osmq_internal.edit_features", edit_ids)
    surprisals, increases, distances = np.full((3, len(columns["edit_id"])), [[-2.0], [-2.0], [0.0]])
    for index, (old_name, new_name) in enumerate(zip(columns["old_name"], columns["new_name"], strict=True)):
        if not new_name or new_name == old_name:
            continue
        distance = (
            1 - fuzz.token_set_ratio(old_name, new_name, processor=utils.default_process) / 100 if old_name else 0
        )
        # A route's name describes its course in a format of its own, which mappers often rewrite.
        if columns["category"][index].startswith("route=") and distance < _MAX_ROUTE_REWORDING_DISTANCE:
            continue
        surprisals[index], distances[index] = load_name_model().compute_surprisal(new_name), distance
        increases[index] = surprisals[index] - (load_name_model().compute_surprisal(old_name) if old_name else 0)
    return columns | {"name_surprisal": surprisals, "name_surprisal_increase": increases, "name_distance": distances}
