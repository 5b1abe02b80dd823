"""Operations on CSR matrices, and lookups in arrays that are indexed by hash."""

from collections.abc import Iterable
from itertools import chain

import numpy as np
from scipy import sparse

from osmq.learn.matrices import build_indicator_matrix


def look_up_rows(sorted_hashes: np.ndarray, rows: np.ndarray, hashes: np.ndarray) -> np.ndarray:
    """Return the row of `rows` for each of `hashes`, or zeros where `sorted_hashes` lacks it."""
    indices = np.searchsorted(sorted_hashes, hashes.astype(sorted_hashes.dtype))
    is_found = indices < len(sorted_hashes)
    is_found[is_found] = sorted_hashes[indices[is_found]] == hashes[is_found]
    values = np.zeros((len(hashes), *rows.shape[1:]), rows.dtype)
    values[is_found] = rows[indices[is_found]]
    return values


def encode_terms(terms_per_row: Iterable[Iterable[str]]) -> tuple[sparse.csr_array, list[str]]:
    """Return the indicator matrix of rows by terms, and the term of each column."""
    term_indices: dict[str, int] = {}
    rows = [[term_indices.setdefault(term, len(term_indices)) for term in terms] for terms in terms_per_row]
    row_indices = np.repeat(np.arange(len(rows)), list(map(len, rows)))
    column_indices = np.fromiter(chain.from_iterable(rows), np.int32)
    return build_indicator_matrix(row_indices, column_indices, (len(rows), len(term_indices))), list(term_indices)


def scale_rows(matrix: sparse.csr_array, factors: np.ndarray) -> sparse.csr_array:
    return _replace_data(matrix, matrix.data * np.repeat(factors, np.diff(matrix.indptr)))


def scale_columns(matrix: sparse.csr_array, factors: np.ndarray) -> sparse.csr_array:
    return _replace_data(matrix, matrix.data * factors[matrix.indices])


def normalize_rows(matrix: sparse.csr_array) -> sparse.csr_array:
    """Scale each nonzero row to an L2 norm of 1."""
    return scale_rows(matrix, 1 / np.sqrt(np.maximum(_replace_data(matrix, matrix.data**2).sum(axis=1), 1e-12)))


def _replace_data(matrix: sparse.csr_array, data: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array((data, matrix.indices, matrix.indptr), shape=matrix.shape)
