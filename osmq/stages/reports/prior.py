"""The pretrained informativeness model: linear in words, bigrams, character n-grams and style.

Its two heads predict "related to the crisis" and "informative, given related". It stores only hashes of terms that
occur in several crises, so the file contains no text and nothing specific to one event.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.special import expit, logit

from osmq.learn.matrices import build_indicator_matrix
from osmq.stages.reports.matrices import look_up_rows, normalize_rows, scale_columns, scale_rows
from osmq.stages.reports.text.corpus import Corpus, hash_terms, mix_term_hashes

PRETRAINED_MODEL_PATH = Path(__file__).parent / "data" / "prior.npz"
# The scale of each feature block, relative to the character n-grams.
_WORD_SCALE = 0.6
_BIGRAM_SCALE = 0.7
_STYLE_SCALE = 0.25
_HASH_MASK = np.uint64(0xFFFFFFFF)
_MAX_LOGIT = 6.0
_MIN_VOCABULARY_COVERAGE = 0.35
# A capitalized unknown word is usually a name, which is weak evidence of the language.
_CAPITALIZED_WORD_WEIGHT = 0.3


@dataclass
class PriorPrediction:
    logits: np.ndarray
    word_effects: sparse.csr_array  # Texts by words: each word's contribution to the logit.
    style_logits: np.ndarray  # Texts by heads.
    head_slopes: np.ndarray  # Texts by heads: the derivative of the logit by the head's logit.
    is_known_word: np.ndarray


@dataclass
class Prior:
    term_hashes: np.ndarray  # Sorted.
    term_weights: np.ndarray  # Terms by heads.
    style_weights: np.ndarray  # Style features and the intercept, by heads.
    event_names: np.ndarray
    event_text_hashes: np.ndarray  # A sample per event, by which the evaluation detects training data.

    def predict(self, corpus: Corpus) -> PriorPrediction:
        word_terms, term_hashes = build_word_terms(corpus.words)
        word_weights = word_terms @ look_up_rows(self.term_hashes, self.term_weights, term_hashes).astype(np.float64)
        bigram_hashes, bigram_values = build_bigrams(corpus)
        bigram_effects = look_up_rows(self.term_hashes, self.term_weights, bigram_hashes) * bigram_values[:, None]
        words = normalize_rows(corpus.word_indicators)
        head_effects = [
            scale_columns(words, word_weights[:, head]) + _attribute_bigram_effects(corpus, bigram_effects[:, head])
            for head in range(2)
        ]
        style_logits = compute_style_features(corpus) @ self.style_weights[:-1]
        word_logits = np.column_stack([effects.sum(axis=1) for effects in head_effects])
        head_probabilities = expit(word_logits + style_logits + self.style_weights[-1])
        probabilities = np.clip(head_probabilities.prod(axis=1), expit(-_MAX_LOGIT), expit(_MAX_LOGIT))
        slopes = np.minimum((1 - head_probabilities) / (1 - probabilities[:, None]), 1)
        word_effects = scale_rows(head_effects[0], slopes[:, 0]) + scale_rows(head_effects[1], slopes[:, 1])
        is_known_word = np.isin(term_hashes[: len(corpus.words)].astype(np.uint32), self.term_hashes)
        return PriorPrediction(logit(probabilities), word_effects, style_logits, slopes, is_known_word)


@cache
def load_pretrained_model() -> Prior:
    with np.load(PRETRAINED_MODEL_PATH, allow_pickle=False) as arrays:
        return Prior(**arrays)


def is_in_vocabulary(corpus: Corpus, is_known_word: np.ndarray) -> np.ndarray:
    """Return, for each text, whether known words hold at least _MIN_VOCABULARY_COVERAGE of its letters."""
    letter_counts, is_capitalized = corpus.form_letter_counts, corpus.is_form_capitalized
    unknown_margins = -_MIN_VOCABULARY_COVERAGE * np.where(is_capitalized, _CAPITALIZED_WORD_WEIGHT, 1)
    margins = np.where(is_known_word[corpus.form_word_indices], 1 - _MIN_VOCABULARY_COVERAGE, unknown_margins)
    token_margins = (margins * letter_counts)[corpus.token_form_indices]
    return np.bincount(corpus.token_text_indices, token_margins, corpus.text_count) >= 0


def build_word_terms(words: list[str]) -> tuple[sparse.csr_array, np.ndarray]:
    """Return the matrix of `words` by terms (the words, then their character n-grams), and the terms' hashes."""
    ngrams, ngram_hashes = _build_char_ngrams(words)
    matrix = sparse.hstack([sparse.eye_array(len(words), format="csr") * _WORD_SCALE, normalize_rows(ngrams)], "csr")
    return matrix, np.concatenate([hash_terms(f"={word}" for word in words), ngram_hashes])


def build_bigrams(corpus: Corpus) -> tuple[np.ndarray, np.ndarray]:
    """Return the hash and the feature value of the bigram that ends at each token."""
    text_indices, hashes = corpus.token_text_indices, corpus.word_hashes[corpus.token_word_indices]
    previous_hashes = np.where(np.diff(text_indices, prepend=-1) == 0, np.roll(hashes, 1), np.uint64(1))
    values = _BIGRAM_SCALE / np.sqrt(np.bincount(text_indices)[text_indices])
    return (mix_term_hashes(previous_hashes) + hashes) & _HASH_MASK, values


def compute_style_features(corpus: Corpus) -> np.ndarray:
    form_counts = sparse.coo_array(
        (np.ones(len(corpus.token_text_indices)), (corpus.token_text_indices, corpus.token_form_indices)),
        shape=(corpus.text_count, len(corpus.surface_forms)),
    ).tocsr()
    totals = form_counts @ np.array(list(map(_classify_token, corpus.surface_forms)), dtype=float).reshape(-1, 9)
    words, title_case_words, upper_case_words, letters, numbers, links, hashtags, exclamations, questions = totals.T
    divisor = np.maximum(words, 1)
    features = [
        np.log1p(np.minimum(words, 30)) - 2.5,  # No tweet in the training data is longer.
        1.5 * title_case_words / divisor,
        2.5 * upper_case_words / divisor,
        0.4 * np.minimum(letters / divisor, 8) - 2,
        np.log1p(np.minimum(numbers, 5)),
        np.log1p(np.minimum(hashtags, 5)),
        links > 0,
        exclamations > 0,
        questions > 0,
    ]
    return _STYLE_SCALE * np.column_stack(features)


def _classify_token(token: str) -> tuple[int, ...]:
    """Return the token's contribution to each total in `compute_style_features`."""
    if token.isalpha():
        return 1, token.istitle(), token.isupper() and len(token) > 1, len(token), 0, 0, 0, 0, 0
    return 0, 0, 0, 0, token[0].isdigit(), token == "[URL]", token[0] == "#", token == "!", token == "?"


def _build_char_ngrams(words: list[str]) -> tuple[sparse.csr_array, np.ndarray]:
    """Return the indicator matrix of `words`, padded with spaces, by 3- to 5-grams, and the n-grams' hashes."""
    padded_words = [f" {word[:40]} " for word in words]
    code_points = np.frombuffer("".join(padded_words).encode("utf-32-le"), np.uint32).astype(np.uint64)
    word_indices = np.repeat(np.arange(len(words)), list(map(len, padded_words)))
    rows, hashes, rolling_hashes = [], [], code_points
    for length in range(2, 6):
        rolling_hashes = mix_term_hashes(rolling_hashes[:-1]) + code_points[length - 1 :]
        is_within_word = word_indices[: len(rolling_hashes)] == word_indices[length - 1 :]
        if length >= 3:
            rows.append(word_indices[: len(rolling_hashes)][is_within_word])
            hashes.append(rolling_hashes[is_within_word] & _HASH_MASK)
    unique_hashes, columns = np.unique(np.concatenate(hashes), return_inverse=True)
    return build_indicator_matrix(np.concatenate(rows), columns, (len(words), len(unique_hashes))), unique_hashes


def _attribute_bigram_effects(corpus: Corpus, bigram_effects: np.ndarray) -> sparse.csr_array:
    """Split each bigram's effect equally between its two words. Return texts by words."""
    halves = np.where(np.diff(corpus.token_text_indices, prepend=-1) == 0, bigram_effects / 2, 0)
    token_effects = bigram_effects - halves + np.roll(halves, -1)
    indices = corpus.token_text_indices, corpus.token_word_indices
    return sparse.csr_array((token_effects, indices), shape=corpus.word_indicators.shape)
