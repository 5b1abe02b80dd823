"""Sentence embeddings from Hugging Face models, in NumPy.

It needs: pip install huggingface-hub safetensors tokenizers
"""

import hashlib
import json
from pathlib import Path

import numpy as np
from common import get_cached_file
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file
from scipy.special import erf
from tokenizers import Tokenizer

MAX_TOKEN_COUNT = 128


class Encoder:
    """A BERT model with mean pooling, or a static Model2Vec model."""

    def __init__(self, name: str) -> None:
        self.name = name
        config_path, weights_path, tokenizer_path = (
            hf_hub_download(name, file_name) for file_name in ("config.json", "model.safetensors", "tokenizer.json")
        )
        self._config = json.loads(Path(config_path).read_text())
        self._weights = load_file(weights_path)
        self._tokenizer = Tokenizer.from_file(tokenizer_path).compile()

    def embed_texts(self, texts: list[str]) -> np.ndarray:
        """Return a vector of unit length for each of `texts`. The result is cached on disk."""
        digest = hashlib.sha256(json.dumps([self.name, texts]).encode()).hexdigest()[:16]

        def write_vectors(path: Path) -> None:
            with path.open("wb") as file:
                np.save(file, np.array([self._embed_text(text or ".") for text in texts]))

        vectors = np.load(get_cached_file(f"embeddings-{digest}.npy", write_vectors))
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def _embed_text(self, text: str) -> np.ndarray:
        is_static = self._config["model_type"] == "model2vec"
        ids = self._tokenizer.encode(text[:2000], add_special_tokens=not is_static, padding=None, truncation=None).ids
        if is_static:
            return self._weights["embeddings"][ids].mean(axis=0)
        ids = [*ids[:-1][: MAX_TOKEN_COUNT - 1], ids[-1]]
        states = self._normalize_layer(
            self._weights["embeddings.word_embeddings.weight"][ids]
            + self._weights["embeddings.position_embeddings.weight"][: len(ids)]
            + self._weights["embeddings.token_type_embeddings.weight"][0],
            "embeddings",
        )
        for index in range(self._config["num_hidden_layers"]):
            states = self._apply_transformer_layer(states, f"encoder.layer.{index}")
        return states.mean(axis=0)

    def _apply_transformer_layer(self, states: np.ndarray, layer: str) -> np.ndarray:
        shape = len(states), self._config["num_attention_heads"], -1
        queries, keys, values = (
            self._apply_linear(states, f"{layer}.attention.self.{name}").reshape(shape).swapaxes(0, 1)
            for name in ("query", "key", "value")
        )
        scores = queries @ keys.swapaxes(1, 2) / queries.shape[-1] ** 0.5
        attention = np.exp(scores - scores.max(axis=-1, keepdims=True))
        context = (attention @ values / attention.sum(axis=-1, keepdims=True)).swapaxes(0, 1).reshape(states.shape)
        states = states + self._apply_linear(context, f"{layer}.attention.output.dense")
        states = self._normalize_layer(states, f"{layer}.attention.output")
        hidden = self._apply_linear(states, f"{layer}.intermediate.dense")
        states = states + self._apply_linear(hidden * (1 + erf(hidden / 2**0.5)) / 2, f"{layer}.output.dense")
        return self._normalize_layer(states, f"{layer}.output")

    def _apply_linear(self, states: np.ndarray, name: str) -> np.ndarray:
        return states @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]

    def _normalize_layer(self, states: np.ndarray, name: str) -> np.ndarray:
        deviations = states - states.mean(axis=1, keepdims=True)
        normalized = deviations / np.sqrt(deviations.var(axis=1, keepdims=True) + self._config["layer_norm_eps"])
        return normalized * self._weights[f"{name}.LayerNorm.weight"] + self._weights[f"{name}.LayerNorm.bias"]
