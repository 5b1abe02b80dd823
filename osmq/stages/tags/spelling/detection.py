"""Counts the map's tags, and stores the misspelled ones."""

from collections.abc import Iterable

import numpy as np

from osmq.db import Database, Keys, batches, rows_to_columns
from osmq.db.tables import tags as tables
from osmq.learn import store
from osmq.stages.tags.confidence import load_agreement_rates
from osmq.stages.tags.spelling.speller import Speller, Tag

_USAGE_TYPE = "osmq_internal.tag_usage"
_COLUMNS = (
    "key",
    "value",
    "usage_count",
    "common_key",
    "common_value",
    "common_usage_count",
    "confidence",
    "typo_count",
)


def store_misspellings(db: Database, key_batches: Iterable[np.ndarray], keys: Keys = None) -> None:
    """Check the objects in `key_batches`. If `keys` is None, these are all objects and their counts are stored."""
    process_batch = batches.create_sql_batch_function("osmq_internal.count_tag_usage", _USAGE_TYPE)
    in_process = keys is not None
    with batches.run_staged_batches(db, "tags: counting tags", process_batch, key_batches, [_USAGE_TYPE], in_process):
        batch_counts = {(row["key"], row["value"]): row["usage_count"] for row in db.execute_script("tags/sum_usage")}
        if keys is None:
            _save_usage_counts(db, batch_counts)
        counts = batch_counts if keys is None else batch_counts | _load_usage_counts(db)
        dictionary = db.fetch_rows("osmq_internal.tag_dictionary")
        speller = Speller(counts, {(row["key"], row["value"]) for row in dictionary})
        rates, rows = load_agreement_rates(), []
        for tag in batch_counts:
            if correction := speller.find_correction(tag, counts[tag]):
                common_tag, typo_count = correction
                confidence = rates["typo" if typo_count else "case"]
                rows.append((*tag, counts[tag], *common_tag, counts.get(common_tag, 0), confidence, typo_count))
        db.delete_rows(tables.tag_misspellings, keys)
        db.execute_script("tags/store_misspellings", **rows_to_columns(_COLUMNS, rows))
        db.analyze_table(tables.tag_misspellings, keys)


def read_misspelled_tags(db: Database) -> set[str]:
    misspellings = db.read_columns(tables.tag_misspellings, columns=["key", "value"])
    return set(misspellings["key"] + "=" + misspellings["value"])


def _save_usage_counts(db: Database, counts: dict[Tag, int]) -> None:
    arrays = {"tags": np.array(list(counts), str).reshape(-1, 2), "counts": np.array(list(counts.values()))}
    store.save_model(db, "tags", "spelling", arrays, {"tags": len(counts)})


def _load_usage_counts(db: Database) -> dict[Tag, int]:
    arrays = store.require_model(db, "tags", "spelling")
    return dict(zip(map(tuple, arrays["tags"].tolist()), arrays["counts"].tolist(), strict=True))
