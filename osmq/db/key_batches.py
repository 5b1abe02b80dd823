"""The keys of a large view as a stream of batches, so that memory does not grow with the map."""

import secrets
from collections.abc import Iterator
from itertools import pairwise

from psycopg.rows import scalar_row
from psycopg.sql import SQL
lazy import numpy as np

from osmq.db.composition import compose_relation
from osmq.db.session import Session


def compute_batch_bounds(key_count: int, max_batch_size: int) -> list[tuple[int, int]]:
    """Return the start and stop of batches of nearly equal size. If there are several, their count is even."""
    batch_count = -(-key_count // max_batch_size)
    batch_count += batch_count % 2 if batch_count > 1 else 0
    return list(pairwise(key_count * index // max(batch_count, 1) for index in range(batch_count + 1)))


class KeyBatches:
    """The integers in the column `key` of `view`, batched in the order of its column `sort_key`.

    Each batch is sorted by key.
    """

    def __init__(self, db: Session, view: str, max_batch_size: int) -> None:
        self._db, self._view = db, compose_relation(view)
        [row] = db.connection.execute(SQL("SELECT count(*) FROM {}").format(self._view))
        self._bounds = compute_batch_bounds(row["count"], max_batch_size)

    def __len__(self) -> int:
        return len(self._bounds)

    def __iter__(self) -> Iterator[np.ndarray]:
        name = f"keys_{secrets.token_hex(6)}"
        with self._db.connection.cursor(name, binary=True, row_factory=scalar_row, withhold=True) as cursor:
            cursor.execute(SQL("SELECT key FROM {} ORDER BY sort_key, key").format(self._view))
            for start, stop in self._bounds:
                yield np.sort(np.array(cursor.fetchmany(stop - start), np.int64))
