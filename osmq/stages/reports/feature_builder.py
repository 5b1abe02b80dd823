"""Builds the credibility model's features with statistics that are fitted once per deployment.

`reports` are the columns of osmq_internal.report_inputs, with the masked title, description and category.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lsqr, svds

from osmq.learn.matrices import build_indicator_matrix
from osmq.stages.reports.matrices import encode_terms, look_up_rows, normalize_rows, scale_columns
from osmq.stages.reports.prior import Prior, is_in_vocabulary
from osmq.stages.reports.text.corpus import Corpus, hash_terms, mix_term_hashes

type ReportColumns = Mapping[str, np.ndarray]


class _Flag(NamedTuple):
    """A boolean column, encoded as two features: true and false."""

    scale: float
    names: tuple[str, str]
    initial_effects: tuple[float, float] = (0, 0)  # In log-odds, before any label.


class _Block(NamedTuple):
    matrix: sparse.csr_array
    names: list[str]
    hashes: np.ndarray  # Unique within the block.


# A block's scale is the prior standard deviation of its effect, in log-odds.
PRIOR_SCALE = 0.35
_INTERCEPT_SCALE = 1.5
_WORD_SCALE = 1.3
_TOPIC_SCALE = 2.5
_TITLE_SCALE = 0.7
_CATEGORY_SCALE = 0.8
_LENGTH_SCALE = 0.15
_TIME_SCALE = 0.8
_AREA_SCALE = 0.4
_FLAGS = {
    "has_callback": _Flag(0.7, ("a way to call back", "no way to call back"), (0.7, 0)),
    "gave_contact": _Flag(0.2, ("a contact in the form", "no contact in the form")),
    "has_number": _Flag(0.2, ("gives figures", "gives no figures")),
    "has_link": _Flag(0.2, ("has a link", "has no link")),
    "place_agrees": _Flag(0.4, ("the place named is at its point", "the place named is far from its point"), (0, -0.5)),
    "default_point": _Flag(0.3, ("on a default point", "not on a default point")),
}
_PLACEHOLDER_NAMES = {
    "[url]": "a link",
    "[user]": "an account",
    "[phone]": "a phone number",
    "[email]": "an e-mail address",
    "[name]": "a name",
}
# Informativeness only partly predicts credibility.
_INITIAL_PRIOR_COEFFICIENT = 0.5
_TIME_BIN_HOURS = (1, 6, 24, 168)
_AREA_BIN_DEGREES = (0.03, 0.3)
_MAX_TOPIC_COUNT = 40
_REPORTS_PER_TOPIC = 25
_TOPIC_SAMPLE_SIZE = 5_000
_SMOOTHING_WEIGHT = 3.0
_SMOOTHING_L2_PENALTY = 8.0  # Per 1,000 reports.


@dataclass
class PriorScores:
    """The prior's prediction for some reports, smoothed within their deployment."""

    corpus: Corpus
    logits: np.ndarray
    effects: sparse.csr_array  # Reports by words and style: the contributions to the logit.
    effect_names: list[str]
    is_known_word: np.ndarray
    is_in_vocabulary: np.ndarray


@dataclass
class Features:
    """The first column of `matrix` is the prior's logit."""

    prior_scores: PriorScores
    matrix: sparse.csr_array
    names: list[str]  # For reasons. A feature with an empty name is not shown.
    hashes: np.ndarray  # They identify the features across batches.
    initial_weights: np.ndarray


@dataclass
class FeatureBuilder:
    """The statistics of one deployment. With them, a report has the same features in any batch."""

    report_count: np.ndarray
    word_hashes: np.ndarray  # Sorted. The next three arrays have a row for each.
    word_frequencies: np.ndarray
    smoothing_weights: np.ndarray
    topic_axes: np.ndarray
    title_word_hashes: np.ndarray
    title_word_frequencies: np.ndarray
    mean_logit: np.ndarray
    mean_style_logits: np.ndarray
    smoothing_scale: np.ndarray
    smoothed_mean_logits: np.ndarray  # Of the reports outside and inside the prior's vocabulary.
    mean_log_length: np.ndarray
    is_constant_flag: np.ndarray

    @classmethod
    def fit(cls, reports: ReportColumns, prior: Prior) -> FeatureBuilder:
        corpus = Corpus.from_reports(reports["title"], reports["description"])
        titles, prediction = Corpus.from_texts(reports["title"]), prior.predict(corpus)
        frequencies = corpus.word_indicators.sum(axis=0)
        words = _compute_tf_idf(corpus, frequencies, corpus.text_count)

        # A ridge regression of the prior's logits on the words learns this crisis's own terms, such as place names.
        centered_logits = prediction.logits - prediction.logits.mean()
        l2_penalty = _SMOOTHING_L2_PENALTY * max(corpus.text_count / 1000, 1)
        smoothing_weights = _SMOOTHING_WEIGHT * lsqr(words, centered_logits, damp=l2_penalty**0.5)[0]
        smoothed_logits = centered_logits + words @ smoothing_weights
        # Smoothing changes the ranking but must keep the variance, to which the prior is calibrated.
        smoothing_scale = centered_logits.std() / smoothed_logits.std() if smoothed_logits.std() > 1e-9 else 1.0
        smoothed_logits = prediction.logits.mean() + smoothing_scale * smoothed_logits
        # The prior's logits are lower for unknown languages, so those are centered separately.
        groups = is_in_vocabulary(corpus, prediction.is_known_word).astype(int)

        order, title_order = np.argsort(corpus.word_hashes), np.argsort(titles.word_hashes)
        return cls(
            report_count=np.array(corpus.text_count),
            word_hashes=corpus.word_hashes[order].astype(np.uint32),
            word_frequencies=frequencies[order],
            smoothing_weights=smoothing_weights[order].astype(np.float32),
            topic_axes=_fit_topic_axes(words)[order].astype(np.float32),
            title_word_hashes=titles.word_hashes[title_order].astype(np.uint32),
            title_word_frequencies=titles.word_indicators.sum(axis=0)[title_order],
            mean_logit=prediction.logits.mean(),
            mean_style_logits=prediction.style_logits.mean(axis=0),
            smoothing_scale=np.array(smoothing_scale),
            smoothed_mean_logits=np.bincount(groups, smoothed_logits, 2) / np.bincount(groups, minlength=2).clip(1),
            mean_log_length=_compute_log_lengths(corpus).mean(),
            is_constant_flag=_encode_flags(reports).all(axis=0),
        )

    def compute_prior_scores(self, reports: ReportColumns, prior: Prior) -> PriorScores:
        corpus = Corpus.from_reports(reports["title"], reports["description"])
        prediction = prior.predict(corpus)
        smoothing_weights = look_up_rows(self.word_hashes, self.smoothing_weights, corpus.word_hashes)
        smoothing_effects = scale_columns(self._encode_words(corpus), smoothing_weights)
        centered_logits = prediction.logits - self.mean_logit + smoothing_effects.sum(axis=1)
        style_effects = ((prediction.style_logits - self.mean_style_logits) * prediction.head_slopes).sum(axis=1)
        effects = [prediction.word_effects + smoothing_effects, sparse.csr_array(style_effects[:, None])]
        return PriorScores(
            corpus,
            self.mean_logit + self.smoothing_scale * centered_logits,
            sparse.hstack(effects, format="csr") * float(self.smoothing_scale),
            [*map(_describe_word, corpus.words), "its style"],
            prediction.is_known_word,
            is_in_vocabulary(corpus, prediction.is_known_word),
        )

    def build_features(self, reports: ReportColumns, prior: Prior) -> Features:
        prior_scores = self.compute_prior_scores(reports, prior)
        corpus, titles = prior_scores.corpus, Corpus.from_texts(reports["title"])
        centered_logits = prior_scores.logits - self.smoothed_mean_logits[prior_scores.is_in_vocabulary.astype(int)]
        words = self._encode_words(corpus)
        topics = words @ look_up_rows(self.word_hashes, self.topic_axes, corpus.word_hashes).astype(float)
        title_frequencies = look_up_rows(self.title_word_hashes, self.title_word_frequencies, titles.word_hashes)
        title_words = _compute_tf_idf(titles, title_frequencies, int(self.report_count))
        categories, category_names = encode_terms(map(_split_categories, reports["category"]))
        time_steps = [reports["reported_s"] // (1800 * hours) for hours in _TIME_BIN_HOURS]
        cells = [reports["longitude"] // size * 100_000 + reports["latitude"] // size for size in _AREA_BIN_DEGREES]
        flag_scales = np.repeat([flag.scale for flag in _FLAGS.values()], 2)
        blocks = [
            _build_dense_block(PRIOR_SCALE * centered_logits, [""]),
            _build_dense_block(np.full(corpus.text_count, _INTERCEPT_SCALE), [""]),
            _Block(_WORD_SCALE * words, prior_scores.effect_names[:-1], corpus.word_hashes),
            _build_dense_block(_TOPIC_SCALE * topics, ["its topic"] * topics.shape[1]),
            _Block(_TITLE_SCALE * title_words, list(map(_describe_word, titles.words)), titles.word_hashes),
            _Block(
                _CATEGORY_SCALE * normalize_rows(categories),
                [f"category {name}" for name in category_names],
                hash_terms(category_names),
            ),
            _build_dense_block(_LENGTH_SCALE * (_compute_log_lengths(corpus) - self.mean_log_length), ["its length"]),
            # Time bins overlap by half, so that close times always share one.
            _build_bin_block(
                _TIME_SCALE, "when it was sent", [(steps + i) // 2 for steps in time_steps for i in (0, 1)]
            ),
            _build_bin_block(_AREA_SCALE, "where it is", cells),
            # A flag that all reports share explains no score.
            _build_dense_block(
                flag_scales * _encode_flags(reports) * ~self.is_constant_flag,
                [name for flag in _FLAGS.values() for name in flag.names],
            ),
        ]
        matrices, names, hashes = zip(*blocks, strict=True)
        matrix = sparse.hstack(matrices, format="csr")
        initial_weights = np.zeros(matrix.shape[1])
        initial_weights[0] = _INITIAL_PRIOR_COEFFICIENT / PRIOR_SCALE
        initial_weights[-len(flag_scales) :] = (
            np.ravel([flag.initial_effects for flag in _FLAGS.values()]) / flag_scales
        )
        return Features(prior_scores, matrix, list(chain(*names)), _namespace_hashes(hashes), initial_weights)

    def _encode_words(self, corpus: Corpus) -> sparse.csr_array:
        frequencies = look_up_rows(self.word_hashes, self.word_frequencies, corpus.word_hashes)
        return _compute_tf_idf(corpus, frequencies, int(self.report_count))


def _compute_tf_idf(corpus: Corpus, document_frequencies: np.ndarray, document_count: int) -> sparse.csr_array:
    inverse_frequencies = 1 + np.log((1 + document_count) / (1 + document_frequencies.astype(float)))
    return normalize_rows(scale_columns(corpus.word_indicators, inverse_frequencies))


def _fit_topic_axes(words: sparse.csr_array) -> np.ndarray:
    """Return words by topics (latent semantic analysis), through which a label generalizes to related words."""
    topic_count = min(_MAX_TOPIC_COUNT, words.shape[0] // _REPORTS_PER_TOPIC, words.shape[1] - 1)
    if topic_count < 1:
        return np.zeros((words.shape[1], 0))
    sample = words[:: max(words.shape[0] // _TOPIC_SAMPLE_SIZE, 1)]
    _, singular_values, axes = svds(sample, topic_count, tol=0.1, rng=0)
    return axes[singular_values > 1e-4].T


def _compute_log_lengths(corpus: Corpus) -> np.ndarray:
    return np.log1p(np.bincount(corpus.token_text_indices, minlength=corpus.text_count))


def _encode_flags(reports: ReportColumns) -> np.ndarray:
    return np.column_stack([reports[column] == value for column in _FLAGS for value in (1, 0)])


def _describe_word(word: str) -> str:
    return "a number" if word.isdigit() else _PLACEHOLDER_NAMES.get(word) or f'"{word[:30]}"'


def _split_categories(text: str) -> list[str]:
    return [name for item in text.replace(";", ",").split(",") if (name := item.strip().lower())]


def _namespace_hashes(hash_arrays: Sequence[np.ndarray]) -> np.ndarray:
    """Concatenate `hash_arrays` so that equal hashes from different arrays differ."""
    return np.concatenate([mix_term_hashes(hashes) + np.uint64(index) for index, hashes in enumerate(hash_arrays)])


def _build_dense_block(values: np.ndarray, names: list[str]) -> _Block:
    matrix = sparse.csr_array(values.reshape(len(values), len(names)))
    return _Block(matrix, names, np.arange(len(names), dtype=np.uint64))


def _build_bin_block(scale: float, name: str, binnings: list[np.ndarray]) -> _Block:
    """One-hot encode each of `binnings`, which holds a bin number or NaN per report."""
    matrices, hashes = [], []
    for bins in binnings:
        rows = np.flatnonzero(~np.isnan(bins))
        unique_bins, columns = np.unique(bins[rows], return_inverse=True)
        matrices.append(build_indicator_matrix(rows, columns, (len(bins), len(unique_bins))))
        hashes.append(unique_bins.astype(np.int64).view(np.uint64))
    matrix = scale * normalize_rows(sparse.hstack(matrices, format="csr"))
    return _Block(matrix, [name] * matrix.shape[1], _namespace_hashes(hashes))
