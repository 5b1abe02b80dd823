"""Divides a map into tiles with a bounded number of objects, for work that needs a whole graph in memory."""

from collections.abc import Iterator

import numpy as np

from osmq.db.database import Columns


def list_tile_bounds(blocks: Columns, max_object_count: int) -> list[list[int]]:
    """Return each tile's minimum x and y and maximum x and y, in blocks. The tiles are disjoint.

    `blocks` has the columns block_x, block_y and object_count.
    """
    positions = np.column_stack([blocks["block_x"], blocks["block_y"]])
    tiles = _split_at_median(positions, blocks["object_count"], max_object_count) if len(positions) else []
    return [[*tile.min(axis=0).tolist(), *tile.max(axis=0).tolist()] for tile in tiles]


def _split_at_median(positions: np.ndarray, counts: np.ndarray, max_count: int) -> Iterator[np.ndarray]:
    if counts.sum() <= max_count or len(positions) == 1:
        yield positions
        return
    values = positions[:, np.ptp(positions, axis=0).argmax()]
    mask = values <= min(np.quantile(values, 0.5, method="inverted_cdf", weights=counts), values.max() - 1)
    yield from _split_at_median(positions[mask], counts[mask], max_count)
    yield from _split_at_median(positions[~mask], counts[~mask], max_count)
