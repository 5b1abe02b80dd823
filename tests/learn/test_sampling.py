import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from osmq.learn.sampling import draw_stratified_sample, hash_to_uniform


@given(st.lists(st.integers(1, 3000), min_size=1, max_size=5), st.integers(500, 2000))
def test_draw_stratified_sample_weights_sum_to_stratum_sizes(sizes, max_size):
    strata = np.repeat(np.arange(len(sizes)), sizes)

    indices, weights = draw_stratified_sample(np.arange(len(strata)), max_size, strata)

    assert len(indices) == pytest.approx(min(max_size, len(strata)), rel=0.15)
    for stratum, size in enumerate(sizes):
        tolerance = 0 if size <= max_size / len(sizes) else 0.35
        assert weights[strata[indices] == stratum].sum() == pytest.approx(size, rel=tolerance)


def test_hash_to_uniform_is_independent_of_other_keys():
    assert hash_to_uniform(np.array([-5, 7]))[1] == hash_to_uniform(np.array([7]))[0]
