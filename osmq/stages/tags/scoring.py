"""Stores suggestions for objects without a category or building type. No model was trained on their labels."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from osmq.db import Database, Keys, batches
from osmq.db.key_batches import KeyBatches
from osmq.db.tables import tags as tables
from osmq.learn import store
from osmq.stages import Members
from osmq.stages.tags.confidence import load_agreement_rates
from osmq.stages.tags.examples import EXAMPLE_BATCH_SIZE, read_examples, split_spatially
from osmq.stages.tags.features import update_features
from osmq.stages.tags.model import TagModel
from osmq.stages.tags.training import MODEL_NAMES, load_models


def write_predictions(db: Database, keys: Keys = None) -> None:
    """`keys` are values of osmq.object_key, and may belong to created, modified or deleted objects."""
    with db.transaction():
        if keys is not None:
            keys = np.unique(np.asarray(keys, np.int64))
            update_features(db, keys)
        db.delete_rows(tables.tag_scores, keys)
        for is_building_type, model in load_models(db).items():
            score_batch = partial(_score_batch, is_building_type, model)
            key_batches = _list_unlabeled_batches(db, keys, is_building_type)
            batches.run_batches(db, "tags: suggesting", score_batch, key_batches, [tables.tag_scores], keys is not None)
        db.analyze_table(tables.tag_scores, keys)
        db.delete_rows(tables.tag_proposals, keys)
        db.insert_from(tables.tag_proposals, "osmq_internal.compute_category_proposals", [keys, load_agreement_rates()])


def apply_reviews(db: Database) -> Members | None:
    """Rescore the newly reviewed objects, since a confirmed category replaces their suggestions."""
    [model] = db.fetch_rows("osmq.models", stage="tags", name=MODEL_NAMES[False])
    if db.call_function("osmq_internal.is_retraining_due", "tags", model["details"]["objects"]):
        return None
    reviewed = db.read_columns("osmq_internal.list_newly_reviewed_objects", arguments=["tags"])
    write_predictions(db, reviewed["object_key"])
    return reviewed["member"].tolist()


def apply_edits(db: Database, since_edit_count: int) -> None:
    if rows := db.execute_script("tags/find_affected_objects", since_edit_count=since_edit_count):
        write_predictions(db, [row["object_key"] for row in rows])


def delete_results(db: Database) -> None:
    db.delete_rows(tables.tag_scores)
    db.delete_rows(tables.tag_proposals)
    for name in MODEL_NAMES.values():
        store.delete_model(db, "tags", name)


def _list_unlabeled_batches(db: Database, keys: Keys, is_building_type: bool) -> Iterable[np.ndarray]:
    view = f"osmq_internal.tag_{'building' if is_building_type else 'category'}_batch_order"
    if keys is None:
        return KeyBatches(db, view, EXAMPLE_BATCH_SIZE)
    return split_spatially(db, db.read_columns(view, keys)["key"])


def _score_batch(
    is_building_type: bool, model: TagModel, db: Database, writer: batches.StagingWriter, keys: np.ndarray
) -> None:
    examples = read_examples(db, keys, is_building_type)
    columns = {"object_key": examples.objects["object_key"], "is_building_type": [is_building_type] * len(examples)}
    writer.copy_rows(tables.tag_scores, columns | model.rank_categories(examples)._asdict())
