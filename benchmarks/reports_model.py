"""Trains the pretrained prior on CrisisLexT26: python benchmarks/reports_model.py DIRECTORY"""

import argparse
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from osmq.ingest.reports.cleaning import clean_text
from osmq.ingest.reports.masking import mask_texts
from osmq.ingest.tabular import read_table
from osmq.learn import store
from osmq.stages.reports import prior
from osmq.stages.reports.matrices import encode_terms, normalize_rows, scale_columns
from osmq.stages.reports.text.corpus import Corpus
from osmq.stages.reports.text.duplicates import Fingerprints, compute_text_hashes, group_similar_texts

MIN_EVENT_COUNT = 3
INFORMATIVE = "Related and informative"
UNRELATED = "Not related"
NOT_APPLICABLE = "Not applicable"
FILE_SUFFIX = "-tweets_labeled.csv"
_TEXT_HASHES_PER_EVENT = 64


@dataclass
class TrainingSet:
    """Labelled tweets, each with its event and its group of near-duplicates."""

    texts: list[str]
    corpus: Corpus
    events: np.ndarray
    labels: np.ndarray
    groups: np.ndarray

    @classmethod
    def from_directory(cls, directory: Path) -> TrainingSet:
        texts, events, labels = [], [], []
        for path in sorted(directory.rglob(f"*{FILE_SUFFIX}")):
            table = read_table(path, ["tweet text", "informativeness"])
            columns = table.require_column("text", ["tweet text"]), table.require_column("label", ["informativeness"])
            for text, label in zip(*columns, strict=True):
                if label != NOT_APPLICABLE:
                    texts += mask_texts([clean_text(text)])
                    events.append(path.name.removesuffix(FILE_SUFFIX))
                    labels.append(label)
        corpus = Corpus.from_texts(texts)
        groups = group_similar_texts([Fingerprints.from_corpus(corpus)])
        return cls(texts, corpus, np.array(events), np.array(labels), groups)

    @cached_property
    def _features(self) -> tuple[sparse.csr_array, np.ndarray, np.ndarray]:
        """The matrix of tweets by terms, the terms' hashes, and the style features."""
        word_terms, word_term_hashes = prior.build_word_terms(self.corpus.words)
        bigram_hashes, bigram_values = prior.build_bigrams(self.corpus)
        terms = (normalize_rows(self.corpus.word_indicators) @ word_terms).tocoo()
        hashes, inverse = np.unique(np.concatenate([word_term_hashes, bigram_hashes]), return_inverse=True)
        rows = np.concatenate([terms.row, self.corpus.token_text_indices]).astype(np.int32)
        columns = np.concatenate([inverse[terms.col], inverse[word_terms.shape[1] :]]).astype(np.int32)
        matrix = sparse.csr_array((np.concatenate([terms.data, bigram_values]), (rows, columns)))
        return matrix, hashes.astype(np.uint32), prior.compute_style_features(self.corpus)

    def select_training_rows(self, excluded_event: str | None) -> np.ndarray:
        """Return a mask of one tweet per near-duplicate group, without the groups that occur in `excluded_event`."""
        is_excluded = np.isin(self.groups, self.groups[self.events == excluded_event])
        return (self.groups == np.arange(len(self.groups))) & ~is_excluded

    def fit_prior(self, excluded_event: str | None = None) -> prior.Prior:
        is_training = self.select_training_rows(excluded_event)
        matrix, hashes, style = self._features
        matrix, labels, events = matrix[is_training], self.labels[is_training], self.events[is_training]
        event_indicators, event_names = encode_terms([name] for name in events)
        is_common = (event_indicators.T @ matrix > 0).sum(axis=0) >= MIN_EVENT_COUNT
        scales = _compute_term_scales(matrix[:, is_common], labels == INFORMATIVE)
        features = sparse.hstack([scale_columns(matrix[:, is_common], scales), style[is_training]], format="csr")
        is_related = labels != UNRELATED
        heads = _fit_head(features, is_related), _fit_head(features[is_related], labels[is_related] == INFORMATIVE)
        term_weights, style_weights = np.split(np.column_stack(heads), [is_common.sum()])
        text_hashes = compute_text_hashes(self.corpus)[is_training]
        samples = [np.resize(np.sort(text_hashes[events == name]), _TEXT_HASHES_PER_EVENT) for name in event_names]
        term_weights = (term_weights * scales[:, None]).astype(np.float16)
        return prior.Prior(hashes[is_common], term_weights, style_weights, np.array(event_names), np.array(samples))


def _compute_term_scales(matrix: sparse.csr_array, labels: np.ndarray) -> np.ndarray:
    """Return a scale per term, which weakens the regularization of rare and of discriminative terms."""
    positives, negatives = (np.bincount(matrix[mask].indices, minlength=matrix.shape[1]) for mask in (labels, ~labels))
    positive_rates = (positives + 5 * labels.mean()) / labels.sum()
    negative_rates = (negatives + 5 * (~labels).mean()) / (~labels).sum()
    inverse_frequencies = np.log(len(labels) / (positives + negatives))
    return 0.3 * (1 + abs(np.log(positive_rates / negative_rates))) * np.sqrt(inverse_frequencies)


def _fit_head(features: sparse.csr_array, labels: np.ndarray) -> np.ndarray:
    model = LogisticRegression(C=2, solver="liblinear", dual=True, tol=0.05, random_state=0).fit(features, labels)
    return np.append(model.coef_, model.intercept_)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help=f"the directory with the files *{FILE_SUFFIX}")
    parser.add_argument("--output", type=Path, default=prior.PRETRAINED_MODEL_PATH)
    options = parser.parse_args()
    if len(list(options.directory.rglob(f"*{FILE_SUFFIX}"))) < MIN_EVENT_COUNT:
        parser.error(f"{options.directory} holds fewer than {MIN_EVENT_COUNT} files named *{FILE_SUFFIX}")
    model = TrainingSet.from_directory(options.directory).fit_prior()
    options.output.write_bytes(store.serialize_arrays(vars(model)))
    print(f"Wrote {len(model.term_hashes):,} terms from {len(model.event_names)} events to {options.output}")


if __name__ == "__main__":
    main()
