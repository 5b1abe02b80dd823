"""Trains the network by minibatch gradient descent."""

import numpy as np
from scipy import sparse

from osmq.stages.tags.network.layers import HIDDEN_SIZE, NetworkInputs, Parameters, TagNetwork, compute_softmax

_DROPOUT_RATE = 0.2
_MIN_EPOCHS = 5
_MAX_EPOCHS = 20
_MIN_STEPS = 150
_BATCH_SIZE = 128
_DENSE_LEARNING_RATE = 0.006
_EMBEDDING_LEARNING_RATE = 0.05
_WEIGHT_DECAY = 0.05


class Optimizer:
    """AdamW for the dense layers, and row-wise Adagrad for the embeddings."""

    def __init__(self, weights: Parameters) -> None:
        self._weights, self._step_count = weights, 0
        self._first_moments = {name: np.zeros_like(array) for name, array in weights.items()}
        self._second_moments = {name: np.zeros_like(array) for name, array in weights.items()}
        self._squared_sums = {name: np.full(len(array), 1e-8, np.float32) for name, array in weights.items()}

    def apply_gradients(self, gradients: Parameters, embedding_rows: Parameters, rate_scale: float) -> None:
        self._step_count += 1
        rate = _DENSE_LEARNING_RATE * rate_scale * (1 - 0.99**self._step_count) ** 0.5 / (1 - 0.9**self._step_count)
        for name, gradient in gradients.items():
            weights, squared_sums = self._weights[name], self._squared_sums[name]
            if (rows := embedding_rows.get(name)) is not None:
                squared_sums[rows] += np.einsum("ij,ij->i", gradient, gradient) / gradient.shape[1]
                row_rates = _EMBEDDING_LEARNING_RATE * rate_scale / np.sqrt(squared_sums[rows])
                weights[rows] -= gradient * row_rates[:, None]
            else:
                first_moment, second_moment = self._first_moments[name], self._second_moments[name]
                first_moment += 0.1 * (gradient - first_moment)
                second_moment += 0.01 * (gradient * gradient - second_moment)
                weights *= 1 - _DENSE_LEARNING_RATE * rate_scale * _WEIGHT_DECAY * (name != "bias")
                weights -= rate * first_moment / (np.sqrt(second_moment) + 1e-6)


def train_network(inputs: NetworkInputs, targets: sparse.csr_array, sample_weights: np.ndarray) -> TagNetwork:
    """Minimize cross-entropy. `inputs` must be shuffled, and each row of `targets` must sum to 1."""
    rng = np.random.default_rng(0)
    network = TagNetwork.initialize_weights(inputs, (sample_weights @ targets + 1) / sample_weights.sum(), rng)
    optimizer = Optimizer(network.weights)
    batches = inputs.split_batches(_BATCH_SIZE, targets.shape[1])
    batch_targets = [targets[batch.rows].tocoo() for batch in batches]
    epoch_count = max(_MIN_EPOCHS, min(_MIN_STEPS // len(batches), _MAX_EPOCHS))
    schedule = np.concatenate([rng.permutation(len(batches)) for _ in range(epoch_count)])
    loss_weights = (sample_weights / sample_weights.mean() / _BATCH_SIZE).astype(np.float32)
    for step, batch_index in enumerate(schedule.tolist()):
        batch, target = batches[batch_index], batch_targets[batch_index]
        is_active = rng.random((len(batch.geometry), HIDDEN_SIZE), np.float32) > _DROPOUT_RATE
        dropout_mask = is_active / np.float32(1 - _DROPOUT_RATE)
        activations = network.compute_activations(batch, dropout_mask)
        errors = compute_softmax(activations.logits)
        errors[target.coords] -= target.data
        gradients = network.compute_gradients(batch, activations, errors * loss_weights[batch.rows, None], dropout_mask)
        optimizer.apply_gradients(gradients, batch.embedding_rows, rate_scale=min(1, 2 * (1 - step / len(schedule))))
    return network
