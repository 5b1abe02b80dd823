"""Materializes the tagged objects, their misspellings and term counts."""

import numpy as np

from osmq.db import Database
from osmq.db.tables import tags as tables
from osmq.stages.tags import objects
from osmq.stages.tags.spelling import detection


def materialize_inputs(db: Database, changed_inputs: set[str]) -> None:
    if changed_inputs & {"map", "code"}:
        objects.store_all_objects(db)


def compute_features(db: Database, changed_inputs: set[str]) -> None:
    if changed_inputs & {"map", "code"}:
        detection.store_misspellings(db, objects.list_object_batches(db))
    if changed_inputs & {"map", "code", "tags.reviews"}:
        db.materialize_view(tables.tag_term_counts, "osmq_internal.tag_term_statistics")


def update_features(db: Database, keys: np.ndarray) -> None:
    objects.update_objects(db, keys)
    detection.store_misspellings(db, [keys], keys)
