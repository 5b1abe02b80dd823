"""Parses the streets' names, and looks up their candidate persons in the person index."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from osmq.db import Database, Keys, batches, rows_to_columns
from osmq.db.composition import Relation
from osmq.db.tables import etymology as tables
from osmq.learn.sampling import draw_stratified_sample
from osmq.stages.etymology.names.keys import PHONETIC_KEY_PREFIX
from osmq.stages.etymology.names.language_detection import CellPath, LanguageDetector, compute_cell_path
from osmq.stages.etymology.names.name_sources import NameVariants, list_sourced_names
from osmq.stages.etymology.names.street_names import split_name_variants
from osmq.stages.etymology.names.street_queries import StreetQuery, build_street_query

_STREET_BATCH_SIZE = 5_000
_LOCATION_COLUMNS = ("street_id", "lon", "lat", "coarse_cell_id", "town_qids")
# When only some streets are parsed, this many others determine the local languages.
_LANGUAGE_SAMPLE_SIZE = 3_000
_SOURCE_COLUMNS = ("variant_index", "variant_count", "source_key", "part_index", "part_count")


class StreetName(NamedTuple):
    variants: NameVariants
    # The keys and values of its other names and etymology tags.
    name_tags: tuple[tuple[str, str], ...] = ()


def find_candidates(db: Database, street_ids: Keys = None, uses_name_tags: bool = True) -> None:
    """Replace the candidates of `street_ids`, or of all streets. Without `uses_name_tags`, only `name` is read.

    The streets are uncommitted, so each batch carries its own. The person index must be committed.
    """
    columns = db.read_columns(tables.streets, street_ids, _LOCATION_COLUMNS)
    locations = {row[0]: row for row in zip(*(column.tolist() for column in columns.values()), strict=True)}
    streets = [
        (locations[street_id], street_name if uses_name_tags else StreetName(street_name.variants))
        for street_id, street_name in iter_street_names(db, tables.streets, street_ids)
    ]
    db.delete_rows(tables.street_candidates, street_ids)
    batches.run_batches(
        db,
        "etymology: looking up names",
        _stage_candidates,
        batches.split_keys(streets, _STREET_BATCH_SIZE),
        [tables.street_candidates],
        in_process=street_ids is not None,
    )
    db.analyze_table(tables.street_candidates, street_ids)


def iter_street_names(db: Database, source: Relation, street_ids: Keys = None) -> Iterator[tuple[int, StreetName]]:
    """Yield the id and name of `street_ids`, or of all streets in `source`, ordered by name."""
    streets = db.read_columns(source, columns=["street_id", "lon", "lat", "name", "name_tags"])
    target_indices = sample_indices = streets["name"].argsort(kind="stable")
    if street_ids is not None:
        target_indices = target_indices[np.isin(streets["street_id"][target_indices], street_ids)]
        sample_indices = np.union1d(
            target_indices, draw_stratified_sample(streets["street_id"], _LANGUAGE_SAMPLE_SIZE)[0]
        )

    def iter_streets(indices: np.ndarray) -> Iterator[tuple[int, CellPath, list[str], dict[str, str]]]:
        for street_id, lon, lat, name, name_tags in zip(*(column[indices] for column in streets.values()), strict=True):
            yield int(street_id), compute_cell_path(lon, lat), split_name_variants(name), name_tags

    detector = LanguageDetector((cell, text) for _, cell, texts, _ in iter_streets(sample_indices) for text in texts)
    for street_id, cell_path, texts, name_tags in iter_streets(target_indices):
        variants = tuple((text, detector.detect_language(cell_path, text).code) for text in texts)
        yield street_id, StreetName(variants, tuple(name_tags.items()))


def _stage_candidates(db: Database, writer: batches.StagingWriter, streets: list[tuple[tuple, StreetName]]) -> None:
    rows = [(*location, *row) for location, street_name in streets for row in _build_query_rows(street_name)]
    column_names = (*_LOCATION_COLUMNS, *_SOURCE_COLUMNS, *StreetQuery._fields)
    db.execute_script("etymology/create_street_batch_tables")
    db.copy_rows("pg_temp.street_queries", rows_to_columns(column_names, rows))
    db.execute_script("etymology/find_candidates", phonetic_key_prefix=PHONETIC_KEY_PREFIX)
    writer.insert_from(tables.street_candidates, "pg_temp.batch_candidates")


# The streets are ordered by name, so a small cache suffices to parse each name once.
@lru_cache(16)
def _build_query_rows(street_name: StreetName) -> list[tuple]:
    """Return rows of _SOURCE_COLUMNS and the fields of StreetQuery."""
    names = list_sourced_names(street_name.variants, dict(street_name.name_tags))
    queries = [(name, query) for name in names if (query := build_street_query(name.name))]
    whole_name_count = sum(name.source_key == "name" and not name.part_index for name, _ in queries)
    variant_count = max(1, min(whole_name_count, len(street_name.variants)))
    return [
        (index, variant_count, name.source_key, name.part_index, name.part_count, *query)
        for index, (name, query) in enumerate(queries)
    ]
