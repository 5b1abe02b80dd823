import numpy as np
import pytest
from scipy import sparse

from osmq.stages.tags.network.layers import NetworkInputs, TagNetwork


def test_compute_gradients_matches_finite_differences():
    rng = np.random.default_rng(0)
    tokens, classes = (sparse.csr_array((rng.random(shape) < 0.5) * 1.0) for shape in ((6, 5), (20, 6)))
    object_indices = np.sort(rng.integers(0, 5, 20))
    inputs = NetworkInputs(rng.normal(size=(6, 3)), tokens, object_indices, rng.normal(size=(20, 4)), classes)
    network = TagNetwork.initialize_weights(inputs, np.full(4, 0.25), rng)
    network.weights = {name: rng.normal(0, 0.3, array.shape) for name, array in network.weights.items()}
    [batch] = inputs.split_batches(6, 4)
    grad_logits = rng.normal(size=(6, 4))

    gradients = network.compute_gradients(batch, network.compute_activations(batch), grad_logits, 1.0)

    for name, gradient in gradients.items():
        logits, perturbation = network.compute_activations(batch).logits, rng.normal(0, 1e-8, gradient.shape)
        network.weights[name][batch.embedding_rows.get(name, slice(None))] += perturbation
        difference = ((network.compute_activations(batch).logits - logits) * grad_logits).sum()
        assert difference * 1e8 == pytest.approx((gradient * perturbation).sum() * 1e8, rel=1e-3), name
