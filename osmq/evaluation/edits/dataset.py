"""Builds labeled edits from the history in a database."""

from datetime import timedelta

import numpy as np
import shapely

from osmq.db import Columns, Database, Row
from osmq.db.tables.edits import edit_log
from osmq.errors import OsmqError
from osmq.evaluation.edits.mutations import MUTATIONS, mutate_objects
from osmq.stages.edits.features import create_name_model_loader, read_features

_HISTORY_DURATION = timedelta(days=4 * 365)
_MAX_CREATION_COUNT = 1000
_MAX_CHANGE_COUNT = 8000
_INJECTED_COUNT_PER_TYPE = 40


def build_dataset(db: Database) -> Columns:
    """Return the features of real and injected edits, with `is_reverted`, `injected_type` and `weight`.

    Real edits that were not reverted are sampled, and `weight` is the inverse of the sampling rate. `injected_type` is
    empty for a real edit. The database is left unchanged.
    """
    if not (history := db.fetch_row("osmq.history")):
        raise OsmqError("this evaluation needs edit history. Load a history file: osmq run REGION.osh.pbf")
    load_name_model = create_name_model_loader(db)
    with db.acquire_write_lock(), db.transaction() as transaction:
        transaction.force_rollback = True
        db.delete_rows(edit_log)
        db.execute_script("ingest/edit_log_fill_from_history", since=history["complete_until"] - _HISTORY_DURATION)
        if not (rows := db.execute_script("evaluation/edits_label_reverts")):
            raise OsmqError("the history has no edits between four years and 90 days before its end.")
        labels = {name: np.array([row[name] for row in rows]) for name in rows[0]}
        weights = _sample_edits(labels["is_creation"], labels["is_reverted"])
        is_sampled = weights > 0
        real = read_features(db, labels["edit_id"][is_sampled], load_name_model) | {
            "is_reverted": labels["is_reverted"][is_sampled],
            "is_way": labels["osm_type"][is_sampled] == "way",
            "injected_type": np.full(is_sampled.sum(), ""),
            "weight": weights[is_sampled],
        }
        types_by_id = _inject_edits(db, labels["edit_id"][~labels["is_creation"] & ~labels["is_reverted"]])
        injected = read_features(db, list(types_by_id), load_name_model) | {
            "is_reverted": np.zeros(len(types_by_id), bool),
            "is_way": np.zeros(len(types_by_id), bool),
            "injected_type": np.array(list(types_by_id.values()), str),
            "weight": np.ones(len(types_by_id)),
        }
    return {name: np.concatenate([real[name], injected[name]]) for name in real}


def _sample_edits(is_creation: np.ndarray, is_reverted: np.ndarray) -> np.ndarray:
    """Return the weight of each edit, which is 0 outside the sample."""
    rates = np.where(
        is_creation, _MAX_CREATION_COUNT / max(is_creation.sum(), 1), _MAX_CHANGE_COUNT / max((~is_creation).sum(), 1)
    )
    rates = np.where(is_reverted, 1, rates.clip(max=1))
    return (np.random.default_rng(0).random(len(rates)) < rates) / rates


def _inject_edits(db: Database, host_ids: np.ndarray) -> dict[int, str]:
    """Log damaged copies of real edits, and return their types by ascending edit id."""
    hosts = db.execute_script("evaluation/edits_list_hosts", edit_ids=host_ids)
    rows, types_by_id = list[Row](), dict[int, str]()
    for host, name, state in mutate_objects(hosts, MUTATIONS, _INJECTED_COUNT_PER_TYPE):
        new_values = (state.tags, state.refs, state.geom) if state.tags is not None else (None,) * 3
        row = host | dict(zip(("new_tags", "new_refs", "new_geom"), new_values, strict=True))
        rows.append(row | {"edit_id": -len(rows) - 1, "old_geom": shapely.from_wkb(host["old_geom"])})
        types_by_id[-len(rows)] = name
    if rows:
        db.copy_rows(edit_log, {name: [row[name] for row in rows] for name in rows[0]})
    return dict(sorted(types_by_id.items()))
