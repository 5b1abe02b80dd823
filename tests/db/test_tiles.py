import numpy as np
import pytest

from osmq.db.tiles import list_tile_bounds


@pytest.mark.parametrize("seed", range(5))
def test_list_tile_bounds_partitions_blocks_within_limit(seed):
    rng = np.random.default_rng(seed)
    x, y = np.unique(rng.integers(-8, 8, (60, 2)), axis=0).T
    counts = rng.integers(1, 150, len(x))

    bounds = list_tile_bounds({"block_x": x, "block_y": y, "object_count": counts}, 100)

    masks = np.array([(x >= west) & (x <= east) & (y >= south) & (y <= north) for west, south, east, north in bounds])
    assert (masks.sum(axis=0) == 1).all()
    assert ((masks @ counts <= 100) | (masks.sum(axis=1) == 1)).all()
