import numpy as np
import pytest

from osmq.stages.edits.rarity import RarityModel


@pytest.mark.parametrize(("measures", "expected"), [([0, 0], 0), ([900.5, 0], 1), ([900.5, 1], 2), ([5000, 0], 4.2)])
def test_compute_rarities_returns_tail_of_rarest_measure(measures, expected):
    values = np.arange(1, 1001.0)
    model = RarityModel.fit(np.column_stack([values, values > 990]), np.ones(1000))

    assert model.compute_rarities(np.array([measures])) == pytest.approx([expected], abs=0.06)
