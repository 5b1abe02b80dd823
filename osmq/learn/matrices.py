"""Dense feature matrices and sparse indicator matrices."""

from collections.abc import Mapping, Sequence

import numpy as np
lazy from scipy import sparse


def build_feature_matrix(columns: Mapping[str, np.ndarray], feature_names: Sequence[str]) -> np.ndarray:
    return np.column_stack([columns[name].astype(np.float32) for name in feature_names])


def build_indicator_matrix(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    """Return a matrix with 1 at each pair of `rows` and `columns`, however often the pair occurs."""
    matrix = sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape=shape)
    matrix.data[:] = 1
    return matrix
