"""Scores the candidates in batches, and stores the best one for each key of each object."""

import numpy as np

from osmq.db import Columns, Database, Keys, batches
from osmq.db.tables import consistency as tables
from osmq.stages import Members
from osmq.stages.consistency import features
from osmq.stages.consistency.model import encode_candidates, encode_suggestions
from osmq.stages.consistency.training import get_model_paths, load_pretrained_model

# Candidates below this cannot become findings, whatever the setting consistency.min_confidence.
_MIN_STORED_CONFIDENCE = 0.02
_RESULT_TABLES = (tables.consistency_scores, tables.consistency_suggestions)


def write_predictions(db: Database, keys: Keys = None) -> None:
    """`keys` are values of osmq.object_key. Without them, scores that are still current are kept."""
    if keys is None and db.call_function("osmq_internal.has_consistency_scores"):
        return
    key_batches = (
        features.list_object_batches(db) if keys is None else batches.split_keys(keys, features.OBJECT_BATCH_SIZE)
    )
    with db.transaction():
        for table in _RESULT_TABLES:
            db.delete_rows(table, keys)
        batches.run_batches(db, "consistency: comparing", _score_batch, key_batches, _RESULT_TABLES, keys is not None)
        for table in _RESULT_TABLES:
            db.analyze_table(table, keys)


def apply_edits(db: Database, since_edit_count: int) -> Members:
    [row] = db.execute_script("consistency/update_objects", since_edit_count=since_edit_count)
    write_predictions(db, row["affected_keys"])
    return row["affected_members"]


def delete_results(db: Database) -> None:
    for table in _RESULT_TABLES:
        db.delete_rows(table)


def score_candidates(db: Database, keys: np.ndarray) -> Columns:
    """Return the best candidate for each key of the objects in `keys`, with its `confidence`."""
    candidates = features.read_candidates(db, keys)
    confidences = load_pretrained_model(get_model_paths()[0]).predict_proba(encode_candidates(candidates))
    return select_best_rows(candidates | {"confidence": confidences}, "confidence", "new_value")


def suggest_values(db: Database, keys: np.ndarray) -> Columns:
    """Return the best value for each suggested key that the objects in `keys` lack, with its `probability`."""
    candidates = features.read_suggestion_candidates(db, keys)
    probabilities = load_pretrained_model(get_model_paths()[1]).predict_proba(encode_suggestions(candidates))
    return select_best_rows(candidates | {"probability": probabilities}, "probability", "value")


def select_best_rows(columns: Columns, score_name: str, value_name: str) -> Columns:
    """Return the row with the highest score for each object and key. The value breaks ties."""
    object_keys, tag_keys = columns["object_key"], columns["key"].astype(str)
    order = np.lexsort((columns[value_name].astype(str), -columns[score_name], tag_keys, object_keys))
    is_first = np.ones(len(order), bool)
    is_first[1:] = (np.diff(object_keys[order]) != 0) | (tag_keys[order][1:] != tag_keys[order][:-1])
    return {name: column[order[is_first]] for name, column in columns.items()}


def _score_batch(db: Database, writer: batches.StagingWriter, keys: np.ndarray) -> None:
    scores, suggestions = score_candidates(db, keys), suggest_values(db, keys)
    is_stored = scores["confidence"] >= _MIN_STORED_CONFIDENCE
    writer.copy_rows(
        tables.consistency_scores, {c.name: scores[c.name][is_stored] for c in tables.consistency_scores.c}
    )
    writer.copy_rows(
        tables.consistency_suggestions, {c.name: suggestions[c.name] for c in tables.consistency_suggestions.c}
    )
