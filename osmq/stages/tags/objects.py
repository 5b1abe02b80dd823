"""Maintains the table tag_objects, which the neighbor search reads."""

import numpy as np

from osmq.db import Database, batches
from osmq.db.key_batches import KeyBatches
from osmq.db.tables import tags as tables

OBJECTS_PER_BATCH = 40_000
_FUNCTION = "osmq_internal.compute_tag_objects"


def list_object_batches(db: Database) -> KeyBatches:
    return KeyBatches(db, "osmq_internal.tag_batch_order", OBJECTS_PER_BATCH)


def store_all_objects(db: Database) -> None:
    process_batch = batches.create_sql_batch_function(_FUNCTION, tables.tag_objects)
    key_batches = list_object_batches(db)
    with batches.run_staged_batches(db, "tags: measuring objects", process_batch, key_batches, [tables.tag_objects]):
        db.call_function("osmq_internal.merge_staged_tag_objects")


def update_objects(db: Database, keys: np.ndarray) -> None:
    db.delete_rows(tables.tag_objects, keys)
    db.insert_from(tables.tag_objects, _FUNCTION, [keys])
