"""Materializes the tagged objects and the region's statistics, and reads the candidates."""

import numpy as np

from osmq.db import Columns, Database
from osmq.db.key_batches import KeyBatches
from osmq.db.tables import consistency as tables
from osmq.stages.consistency.similarity import add_similarities

OBJECT_BATCH_SIZE = 20_000
# Each is filled from the view of the same name, which reads the tables before it.
_MATERIALIZED_TABLES = (
    tables.consistency_objects,
    tables.consistency_value_counts,
    tables.consistency_word_counts,
    tables.consistency_word_deletions,
    tables.consistency_token_categories,
    tables.consistency_peer_values,
)


def materialize_inputs(db: Database, changed_inputs: set[str]) -> None:
    if "map" in changed_inputs:
        for table in _MATERIALIZED_TABLES:
            db.materialize_view(table, f"osmq_internal.{table.name}")


def compute_features(db: Database, changed_inputs: set[str]) -> None:
    """Mark the scores as outdated if the map has changed. Each scoring batch computes its own candidates."""
    if "map" in changed_inputs:
        db.delete_rows(tables.consistency_scores)


def list_object_batches(db: Database) -> KeyBatches:
    """Return the keys of all objects, in spatially compact batches."""
    return KeyBatches(db, "osmq_internal.consistency_batch_order", OBJECT_BATCH_SIZE)


def read_candidates(db: Database, keys: np.ndarray) -> Columns:
    """Return the candidates for the objects in `keys`, with all their features."""
    return add_similarities(db.read_columns("osmq_internal.compute_consistency_features", arguments=[keys]))


def read_suggestion_candidates(db: Database, keys: np.ndarray) -> Columns:
    return db.read_columns("osmq_internal.compute_suggestion_features", arguments=[keys])
