"""Finds exact duplicates by hash, and near-duplicates by MinHash with locality-sensitive hashing."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
lazy from scipy.sparse.csgraph import connected_components

from osmq.learn.matrices import build_indicator_matrix
from osmq.stages.reports.text.corpus import Corpus, hash_terms, mix_term_hashes

MIN_JACCARD_SIMILARITY = 0.7
_BAND_COUNT = 16
_HASHES_PER_BAND = 3
_PAIR_BATCH_SIZE = 50_000
_HASH_BUCKET_COUNT = 2**31 - 1


def compute_text_hashes(corpus: Corpus) -> np.ndarray:
    """Hash each text's sequence of words and numbers, ignoring case, punctuation, links and "RT"."""
    forms = [form.lower() for form in corpus.surface_forms]
    is_content = _select_content_tokens(forms)[corpus.token_form_indices]
    text_indices = corpus.token_text_indices[is_content]
    token_hashes = hash_terms(form.lstrip("#") for form in forms)[corpus.token_form_indices[is_content]]
    positions = (np.arange(len(text_indices)) - np.searchsorted(text_indices, text_indices)).astype(np.uint64)
    text_hashes = np.zeros(corpus.text_count, dtype=np.uint64)
    np.add.at(text_hashes, text_indices, mix_term_hashes(token_hashes + (positions << np.uint64(32))))
    return text_hashes.view(np.int64)


@dataclass
class Fingerprints:
    """The part of a batch of texts that near-duplicate detection needs."""

    word_sets: sparse.csr_array  # Texts by hash buckets of words.
    signatures: np.ndarray  # MinHash bands by the texts that have words.

    @classmethod
    def from_corpus(cls, corpus: Corpus) -> Fingerprints:
        is_content = _select_content_tokens(corpus.words)[corpus.token_word_indices]
        words = build_indicator_matrix(
            corpus.token_text_indices[is_content],
            corpus.token_word_indices[is_content],
            (corpus.text_count, len(corpus.words)),
        )
        row_starts = words.indptr[np.flatnonzero(np.diff(words.indptr))]
        signatures = np.zeros((_BAND_COUNT, len(row_starts)), dtype=np.uint64)
        for seed in range(_BAND_COUNT * _HASHES_PER_BAND if len(row_starts) else 0):
            hashes = mix_term_hashes(corpus.word_hashes + np.uint64(seed << 32)).astype(np.uint32)
            band = seed // _HASHES_PER_BAND
            signatures[band] = mix_term_hashes(
                signatures[band] + np.minimum.reduceat(hashes[words.indices], row_starts)
            )
        buckets = (corpus.word_hashes % np.uint64(_HASH_BUCKET_COUNT)).astype(np.int32)[words.indices]
        shape = corpus.text_count, _HASH_BUCKET_COUNT
        word_sets = sparse.csr_array((words.data.astype(bool), buckets, words.indptr), shape=shape)
        word_sets.sum_duplicates()
        return cls(word_sets, signatures)


def group_similar_texts(batches: list[Fingerprints]) -> np.ndarray:
    """Return, for each text, the lowest index in its connected component of near-duplicates."""
    if not batches:
        return np.zeros(0, dtype=int)
    word_sets = sparse.vstack([batch.word_sets for batch in batches], format="csr")
    nonempty_indices = np.flatnonzero(np.diff(word_sets.indptr))
    groups = np.arange(word_sets.shape[0])
    for band in range(_BAND_COUNT):
        signatures = np.concatenate([batch.signatures[band] for batch in batches])
        order = np.argsort(signatures, kind="stable")
        collisions = np.flatnonzero(np.diff(signatures[order]) == 0)
        pairs = nonempty_indices[np.stack([order[collisions], order[collisions + 1]])]
        pairs = pairs[:, groups[pairs[0]] != groups[pairs[1]]]
        pair_batches = np.array_split(pairs, 1 + pairs.shape[1] // _PAIR_BATCH_SIZE, axis=1)
        is_similar = np.concatenate([_are_similar(word_sets[left], word_sets[right]) for left, right in pair_batches])
        groups = _merge_groups(groups, *pairs[:, is_similar])
    return groups


def _select_content_tokens(tokens: list[str]) -> np.ndarray:
    return np.array([token.lstrip("#")[:1].isalnum() and token != "rt" for token in tokens], dtype=bool)


def _are_similar(left: sparse.csr_array, right: sparse.csr_array) -> np.ndarray:
    # The column indices are sorted, so SciPy merges the rows without allocating one value per bucket.
    shared_counts = np.diff(left.multiply(right).indptr)
    return shared_counts >= MIN_JACCARD_SIMILARITY * (np.diff(left.indptr) + np.diff(right.indptr) - shared_counts)


def _merge_groups(groups: np.ndarray, left_indices: np.ndarray, right_indices: np.ndarray) -> np.ndarray:
    edges = groups[left_indices], groups[right_indices]
    graph = sparse.csr_array((np.ones(len(left_indices)), edges), shape=(len(groups), len(groups)))
    components = connected_components(graph, directed=False)[1][groups]
    _, first_indices, inverse = np.unique(components, return_index=True, return_inverse=True)
    return first_indices[inverse]
