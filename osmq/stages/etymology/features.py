"""Builds the person index, the streets, their candidates and labels, and reads the candidates' features."""

from collections.abc import Iterator

import numpy as np

from osmq.db import Columns, Database, Keys
from osmq.db.tables import etymology as tables
from osmq.stages.etymology.candidates import find_candidates
from osmq.stages.etymology.person_index import build_person_index, index_place_names

_FEATURE_FUNCTION = "osmq_internal.compute_etymology_features"
_STREET_BATCH_SIZE = 100_000


def materialize_inputs(db: Database, changed_inputs: set[str]) -> None:
    if "wikidata" in changed_inputs:
        build_person_index(db)
    for source in sorted(changed_inputs & {"map", "wikidata"}):
        index_place_names(db, source)


def compute_features(db: Database, changed_inputs: set[str]) -> None:
    # The streets also depend on Wikidata, whose redirects apply to the ids in their tags.
    if changed_inputs & {"map", "wikidata"}:
        db.execute_script("etymology/find_streets", names=None)
        find_candidates(db)
    materialize_labels(db)


def materialize_labels(db: Database) -> None:
    db.materialize_view(tables.street_labels, "osmq_internal.street_labels")


def iter_feature_batches(db: Database, street_ids: Keys = None) -> Iterator[Columns]:
    """Yield the candidates of `street_ids`, or of all streets, in non-empty batches ordered by street and rank."""
    cell_ids = np.sort(db.read_columns(tables.streets, street_ids, ["grid_cell_id"])["grid_cell_id"])
    starts = np.unique(cell_ids[::_STREET_BATCH_SIZE]).tolist()
    for start, stop in zip(starts, [*starts[1:], *(cell_ids[-1:] + 1).tolist()], strict=True):
        candidates = db.read_columns(_FEATURE_FUNCTION, arguments=[start, stop - 1])
        indices = np.lexsort((candidates["rank"], candidates["street_id"]))
        if street_ids is not None:
            indices = indices[np.isin(candidates["street_id"][indices], street_ids)]
        if len(indices):
            yield select_rows(candidates, indices)


def read_features(db: Database, street_ids: Keys = None) -> Columns:
    """Return all batches of `iter_feature_batches` concatenated, with every column even if there is no row."""
    batches = list(iter_feature_batches(db, street_ids)) or [db.read_columns(_FEATURE_FUNCTION, arguments=[0, -1])]
    return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}


def select_rows(columns: Columns, indices_or_mask: np.ndarray) -> Columns:
    return {name: values[indices_or_mask] for name, values in columns.items()}
