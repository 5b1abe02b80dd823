"""The network's forward and backward pass.

A category's logit has two terms. One comes from the object's features, through two hidden layers. The other is the
logarithm of the summed attention weights of the neighbors that have the category. All categories share the attention
parameters, so this term also works for categories with few examples.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

type Parameters = dict[str, np.ndarray]

HIDDEN_SIZE = 96
_PAIR_HIDDEN_SIZE = 24
_POOLING_SCALE = 0.5
_PREDICTION_BATCH_SIZE = 512


@dataclass
class NetworkInputs:
    """`geometry` and `tokens` have one row per object. The others have one per pair, sorted by `object_indices`."""

    geometry: np.ndarray
    tokens: sparse.csr_array
    object_indices: np.ndarray
    pair_features: np.ndarray
    neighbor_classes: sparse.csr_array

    def split_batches(self, batch_size: int, category_count: int) -> list[Batch]:
        starts = range(0, len(self.geometry), batch_size)
        return [Batch(self, slice(start, start + batch_size), category_count) for start in starts]


class Batch:
    """Consecutive objects, with precomputed indices. The first `category_count` neighbor classes are categories."""

    def __init__(self, inputs: NetworkInputs, rows: slice, category_count: int) -> None:
        pairs = slice(*np.searchsorted(inputs.object_indices, [rows.start, rows.stop]))
        self.rows, self.geometry = rows, inputs.geometry[rows]
        self.object_indices = inputs.object_indices[pairs] - rows.start
        self.pair_features = np.ascontiguousarray(inputs.pair_features[pairs])
        neighbor_classes = inputs.neighbor_classes[pairs]
        # Only these rows of the embeddings are read and updated.
        self.embedding_rows: Parameters = {}
        self.embedding_rows["tokens"], self.tokens = _drop_empty_columns(inputs.tokens[rows])
        self.embedding_rows["classes"], self.neighbor_classes = _drop_empty_columns(neighbor_classes)
        pair_count, object_count = len(self.object_indices), len(self.geometry)
        row_starts = np.searchsorted(self.object_indices, np.arange(object_count + 1))
        self.pooling_matrix = sparse.csr_array(
            (np.ones(pair_count, np.float32), np.arange(pair_count), row_starts), (object_count, pair_count)
        )
        # A vote is a pair and one of its neighbor's categories. It adds to one element of the flattened logits.
        pair_indices, class_indices = neighbor_classes.tocoo().coords
        is_category = class_indices < category_count
        self.vote_pairs = pair_indices[is_category]
        self.vote_targets = self.object_indices[self.vote_pairs] * category_count + class_indices[is_category]
        self.unique_targets, self.target_indices = np.unique(self.vote_targets, return_inverse=True)


def _drop_empty_columns(matrix: sparse.csr_array) -> tuple[np.ndarray, sparse.csr_array]:
    """Return the indices of the non-empty columns, and the matrix of those columns."""
    is_used = np.bincount(matrix.indices, minlength=matrix.shape[1]) > 0
    columns = (np.cumsum(is_used) - 1)[matrix.indices]
    shape = matrix.shape[0], is_used.sum()
    return np.flatnonzero(is_used), sparse.csr_array((matrix.data, columns, matrix.indptr), shape)


def compute_softmax(logits: np.ndarray) -> np.ndarray:
    # Unlike scipy.special.softmax, this has a lower bound, which avoids slow subnormal arithmetic.
    exponentials = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), -30))
    return exponentials / exponentials.sum(axis=1, keepdims=True)


class Activations(NamedTuple):
    hidden1: np.ndarray
    pairs: np.ndarray
    pooled: np.ndarray
    hidden2: np.ndarray
    vote_fractions: np.ndarray
    logits: np.ndarray


@dataclass
class TagNetwork:
    weights: Parameters

    @classmethod
    def initialize_weights(cls, inputs: NetworkInputs, class_priors: np.ndarray, rng: np.random.Generator) -> Self:
        def draw_matrix(row_count: int, column_count: int, scale: float | None = None) -> np.ndarray:
            return rng.standard_normal((row_count, column_count), np.float32) * np.float32(scale or row_count**-0.5)

        weights = {
            "geometry": draw_matrix(inputs.geometry.shape[1], HIDDEN_SIZE),
            "tokens": draw_matrix(inputs.tokens.shape[1], HIDDEN_SIZE, 0.01),
            "pairs": draw_matrix(inputs.pair_features.shape[1], _PAIR_HIDDEN_SIZE),
            "classes": draw_matrix(inputs.neighbor_classes.shape[1], _PAIR_HIDDEN_SIZE, 0.1),
            "query": draw_matrix(HIDDEN_SIZE, _PAIR_HIDDEN_SIZE, 0.03),
            "attention": draw_matrix(_PAIR_HIDDEN_SIZE, 1, 0.1),
            "pooled": draw_matrix(_PAIR_HIDDEN_SIZE, HIDDEN_SIZE, 0.05),
            "hidden": draw_matrix(HIDDEN_SIZE, HIDDEN_SIZE),
            "output": draw_matrix(HIDDEN_SIZE, len(class_priors), 0.01),
            "bias": np.log(class_priors, dtype=np.float32)[None],
        }
        return cls(weights)

    def predict_proba(self, inputs: NetworkInputs) -> np.ndarray:
        """Return each object's distribution over the categories."""
        batches = inputs.split_batches(_PREDICTION_BATCH_SIZE, self.weights["bias"].size)
        distributions = [compute_softmax(self.compute_activations(batch).logits) for batch in batches]
        return np.vstack(distributions or [self.weights["bias"][:0]])

    def compute_activations(self, batch: Batch, dropout_mask: np.ndarray | float = 1.0) -> Activations:
        weights, rows = self.weights, batch.embedding_rows
        hidden1 = batch.geometry @ weights["geometry"] + batch.tokens @ weights["tokens"][rows["tokens"]]
        hidden1 = np.maximum(hidden1, 0) * dropout_mask
        pairs = batch.pair_features @ weights["pairs"]
        pairs += batch.neighbor_classes @ weights["classes"][rows["classes"]]
        pairs += (hidden1 @ weights["query"]).take(batch.object_indices, axis=0)
        np.maximum(pairs, 0, out=pairs)
        pooled = batch.pooling_matrix @ pairs * _POOLING_SCALE
        hidden2 = np.maximum(hidden1 @ weights["hidden"] + pooled @ weights["pooled"], 0)
        logits = (hidden1 + hidden2) @ weights["output"] + weights["bias"]
        votes = np.exp(np.clip(pairs @ weights["attention"][:, 0] - 2, -20, 20))[batch.vote_pairs]
        vote_sums = 1 + np.bincount(batch.target_indices, votes)
        logits.reshape(-1)[batch.unique_targets] += np.log(vote_sums)
        return Activations(hidden1, pairs, pooled, hidden2, votes / vote_sums[batch.target_indices], logits)

    def compute_gradients(
        self, batch: Batch, activations: Activations, grad_logits: np.ndarray, dropout_mask: np.ndarray | float
    ) -> Parameters:
        """Backpropagate `grad_logits`. The gradients of the embeddings cover only `batch.embedding_rows`."""
        weights = self.weights
        hidden1, pairs, pooled, hidden2, vote_fractions, _ = activations
        grad_votes = grad_logits.reshape(-1)[batch.vote_targets] * vote_fractions
        grad_attention = np.bincount(batch.vote_pairs, grad_votes, len(pairs)).astype(pairs.dtype)[:, None]
        grad_sum = grad_logits @ weights["output"].T
        grad_hidden2 = grad_sum * (hidden2 > 0)
        grad_pairs = (grad_hidden2 @ weights["pooled"].T * _POOLING_SCALE).take(batch.object_indices, axis=0)
        grad_pairs += grad_attention * weights["attention"].T
        grad_pairs *= pairs > 0
        grad_query = batch.pooling_matrix @ grad_pairs
        grad_hidden1 = grad_sum + grad_hidden2 @ weights["hidden"].T + grad_query @ weights["query"].T
        grad_hidden1 = grad_hidden1 * (hidden1 > 0) * dropout_mask
        return {
            "geometry": batch.geometry.T @ grad_hidden1,
            "tokens": batch.tokens.T @ grad_hidden1,
            "pairs": batch.pair_features.T @ grad_pairs,
            "classes": batch.neighbor_classes.T @ grad_pairs,
            "query": hidden1.T @ grad_query,
            "attention": pairs.T @ grad_attention,
            "pooled": pooled.T @ grad_hidden2,
            "hidden": hidden1.T @ grad_hidden2,
            "output": (hidden1 + hidden2).T @ grad_logits,
            "bias": grad_logits.sum(axis=0)[None],
        }
