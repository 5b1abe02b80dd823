"""Single-pass clustering of reports into incidents by text, place and time, and into sources within an incident.

`reports` are the columns of osmq_internal.report_incident_inputs. A report joins the incident of its most similar
predecessor only if it also resembles that incident's first report, so incidents do not grow by chaining.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from osmq.geodesy import compute_distances_m
from osmq.learn.matrices import build_indicator_matrix
from osmq.stages.reports.matrices import normalize_rows, scale_columns
from osmq.stages.reports.text.corpus import Corpus, join_titles

type ReportColumns = Mapping[str, np.ndarray]

# Thresholds of the cosine similarity of TF-IDF vectors.
_MIN_SIMILARITY = 0.5
_MIN_UNPLACED_SIMILARITY = 0.4  # If either has no point and neither is urgent, as in retellings of news.
# Between two precise points it rises linearly with their distance, up to the largest that is allowed.
_PRECISE_DISTANCES_M = (100, 1_000)
_PRECISE_SIMILARITIES = (0.25, 0.9)
_FIRST_REPORT_FACTOR = 0.6  # Scales the thresholds for the comparison with an incident's first report.
_MAX_ROUND_COUNT = 12
_MAX_APPROXIMATE_DISTANCE_M = 15_000
_MAX_INTERVAL_S = 72 * 3600
# A report is a copy if this fraction of the terms of the shorter text is in the other.
_MIN_COPY_OVERLAP = 0.7
_MIN_COPY_TERM_COUNT = 5
# Candidates are the nearest reports in time among those with the same key: a rare term, a grid cell or a group.
_KEY_TERM_COUNT = 5
_NEIGHBORS_PER_KEY = 5
_CELL_DEGREES = 0.005
_PAIR_BATCH_SIZE = 50_000
_STEM_LENGTH = 5
_STOP_WORDS = {
    "a", "an", "and", "are", "as", "at", "be", "been", "by", "for", "from", "has", "have", "i", "in", "is", "it", "my",
    "of", "on", "or", "our", "rt", "that", "the", "there", "this", "to", "us", "via", "was", "we", "were", "with",
}  # fmt: skip


@dataclass
class ReportTerms:
    """Matrices of reports by terms."""

    indicators: sparse.csr_array
    weights: sparse.csr_array  # TF-IDF, with rows of unit length.
    identifiers: sparse.csr_array  # The numbers and capitalized words, which tell two similar calls for help apart.

    @classmethod
    def from_texts(cls, texts: list[str]) -> ReportTerms:
        corpus, vocabulary = Corpus.from_texts(texts), {"": 0}
        forms = corpus.surface_forms
        form_terms = np.array([vocabulary.setdefault(_stem_token(form), len(vocabulary)) for form in forms], dtype=int)
        term_indices, text_indices = form_terms[corpus.token_form_indices], corpus.token_text_indices
        is_number = np.array([form[0].isdigit() for form in forms], dtype=bool)[corpus.token_form_indices]
        is_capitalized = corpus.is_form_capitalized[corpus.token_form_indices]
        # A capitalized word is a name if it follows a lower-case word, or if no text has it in lower case.
        is_lower_case = np.array([form.islower() for form in forms], dtype=bool)[corpus.token_form_indices]
        follows_word = np.roll(is_lower_case, 1) & (np.diff(text_indices, prepend=-1) == 0)
        is_name = is_capitalized & (follows_word | ~np.isin(term_indices, term_indices[is_lower_case]))
        indicators, identifiers = (
            build_indicator_matrix(text_indices[mask], term_indices[mask], (len(texts), len(vocabulary)))
            for mask in (term_indices > 0, (term_indices > 0) & (is_number | is_name))
        )
        # In a small set a term's frequency is weak evidence, so the weights are nearly equal.
        inverse_frequencies = np.log1p(max(len(texts), 200) / indicators.sum(axis=0).clip(2).astype(float))
        return cls(indicators, normalize_rows(scale_columns(indicators, inverse_frequencies)), identifiers)


def cluster_reports(reports: ReportColumns) -> tuple[np.ndarray, np.ndarray]:
    """Return each report's first_report_id and origin_id. Reports that have them keep them."""
    texts = join_titles(reports["title"], reports["description"])
    # Beside a precise point, an address would count the place twice.
    locations = np.where(reports["is_precise"], "", reports["location"])
    terms = ReportTerms.from_texts(list(map("\n".join, zip(texts, locations, strict=True))))
    ids, is_new = reports["report_id"], np.isnan(reports["first_report_id"])
    first_ids, origin_ids = (
        np.where(is_new, ids, reports[name]).astype(np.int64) for name in ("first_report_id", "origin_id")
    )
    # Stored reports precede all new ones.
    ranks = np.argsort(np.lexsort((ids, reports["reported_s"], is_new)))
    later, earlier = _find_candidate_pairs(reports, terms, ranks)
    later, earlier = later[is_new[later]], earlier[is_new[later]]
    is_duplicate = reports["original_id"][later] == reports["original_id"][earlier]
    margins = np.where(is_duplicate, np.inf, _compute_margins(reports, terms, later, earlier))
    order = np.lexsort((ranks[earlier], -margins, ranks[later]))
    order = order[margins[order] >= 0]
    later, earlier = later[order], earlier[order]

    # The best matches form a forest. Each round cuts the topmost reports that are unlike their root's first report.
    parents, id_order = _link_first_matches(len(ids), later, earlier), np.argsort(ids)
    for round_index in range(_MAX_ROUND_COUNT):
        roots = _find_roots(parents)
        firsts = id_order[np.searchsorted(ids, first_ids[roots], sorter=id_order).clip(max=len(ids) - 1)]
        firsts = np.where(ids[firsts] == first_ids[roots], firsts, roots)
        indices = np.flatnonzero((parents != firsts) & (reports["original_id"][parents] != reports["original_id"]))
        is_unlike = np.zeros(len(ids), dtype=bool)
        is_unlike[indices] = _compute_margins(reports, terms, indices, firsts[indices], _FIRST_REPORT_FACTOR) < 0
        if not is_unlike.any():
            break
        if round_index < _MAX_ROUND_COUNT - 1:
            is_unlike &= ~is_unlike[_find_roots(np.where(is_unlike, np.arange(len(ids)), parents))[parents]]
        parents[is_unlike] = np.flatnonzero(is_unlike)
    first_ids = first_ids[_find_roots(parents)]

    is_copy = (first_ids[later] == first_ids[earlier]) & _are_copies(reports, terms, later, earlier)
    return first_ids, origin_ids[_find_roots(_link_first_matches(len(ids), later[is_copy], earlier[is_copy]))]


def _link_first_matches(report_count: int, later: np.ndarray, earlier: np.ndarray) -> np.ndarray:
    """Return each report's parent: `earlier` of the first pair that has it as `later`, or else itself."""
    parents = np.arange(report_count)
    children, positions = np.unique(later, return_index=True)
    parents[children] = earlier[positions]
    return parents


def _find_roots(parents: np.ndarray) -> np.ndarray:
    while not np.array_equal(grandparents := parents[parents], parents):
        parents = grandparents
    return parents


def _stem_token(token: str) -> str:
    """Return the term of `token`, which is empty for punctuation, placeholders and stop words."""
    word = token.lstrip("#").casefold()
    if not word[:1].isalnum() or word in _STOP_WORDS:
        return ""
    return word if word[0].isdigit() else word.removesuffix("s")[:_STEM_LENGTH] or word


def _find_candidate_pairs(
    reports: ReportColumns, terms: ReportTerms, ranks: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the indices of the report with the higher and with the lower rank in each pair."""
    entries = terms.weights.tocoo()
    is_shared = np.bincount(entries.col)[entries.col] > 1
    rows, columns, weights = entries.row[is_shared], entries.col[is_shared], entries.data[is_shared]
    order = np.lexsort((columns, -weights, rows))
    order = order[np.arange(len(order)) - np.searchsorted(rows[order], rows[order]) < _KEY_TERM_COUNT]
    precise_indices, all_indices = np.flatnonzero(reports["is_precise"]), np.arange(len(ranks))
    cells = reports["longitude"] // _CELL_DEGREES * 100_000 + reports["latitude"] // _CELL_DEGREES
    postings = [
        (rows[order], columns[order]),
        (precise_indices, cells[precise_indices]),
        (all_indices, reports["similar_group"]),
        (all_indices, reports["original_id"]),
    ]
    pair_codes = []
    for indices, keys in postings:
        order = np.lexsort((ranks[indices], reports["reported_s"][indices], keys))
        sorted_ranks, sorted_keys = ranks[indices[order]], keys[order]
        for offset in range(1, _NEIGHBORS_PER_KEY + 1):
            has_same_key = sorted_keys[offset:] == sorted_keys[:-offset]
            left, right = sorted_ranks[offset:][has_same_key], sorted_ranks[:-offset][has_same_key]
            pair_codes.append(np.maximum(left, right) * len(ranks) + np.minimum(left, right))
    codes = np.sort(np.concatenate(pair_codes))
    later_ranks, earlier_ranks = np.divmod(codes[np.diff(codes, prepend=-1) > 0], len(ranks))
    indices_by_rank = np.argsort(ranks)
    return indices_by_rank[later_ranks], indices_by_rank[earlier_ranks]


def _compute_margins(
    reports: ReportColumns, terms: ReportTerms, left: np.ndarray, right: np.ndarray, threshold_factor: float = 1.0
) -> np.ndarray:
    """Return each pair's similarity minus its threshold, or -inf if place, time or an identifier separates it."""
    longitudes, latitudes = reports["longitude"], reports["latitude"]
    distances = compute_distances_m(longitudes[left], latitudes[left], longitudes[right], latitudes[right])
    is_precise = reports["is_precise"][left] & reports["is_precise"][right]
    # An unknown distance is NaN, which separates nothing.
    is_possible = ~(distances > np.where(is_precise, _PRECISE_DISTANCES_M[1], _MAX_APPROXIMATE_DISTANCE_M))
    is_possible &= abs(reports["reported_s"][left] - reports["reported_s"][right]) <= _MAX_INTERVAL_S
    margins = np.full(len(left), -np.inf)
    margins[is_possible] = _multiply_rows(terms.weights, left[is_possible], terms.weights, right[is_possible])
    precise_thresholds = np.interp(distances, _PRECISE_DISTANCES_M, _PRECISE_SIMILARITIES)
    is_urgent = reports["is_urgent"][left] | reports["is_urgent"][right]
    thresholds = np.where(np.isnan(distances) & ~is_urgent, _MIN_UNPLACED_SIMILARITY, _MIN_SIMILARITY)
    margins -= threshold_factor * np.where(is_precise, precise_thresholds, thresholds)

    # Merging two calls for help would hide one, so each may not have a number or a name that the other lacks.
    pairs = np.flatnonzero((margins >= 0) & is_urgent)
    has_conflict = np.ones(len(pairs), dtype=bool)
    for own, other in ((left[pairs], right[pairs]), (right[pairs], left[pairs])):
        shared_counts = _multiply_rows(terms.identifiers, own, terms.indicators, other)
        has_conflict &= shared_counts < np.diff(terms.identifiers.indptr)[own]
    margins[pairs[has_conflict]] = -np.inf
    return margins


def _are_copies(reports: ReportColumns, terms: ReportTerms, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    term_counts = np.diff(terms.indicators.indptr)
    min_shared_counts = _MIN_COPY_OVERLAP * np.minimum(term_counts[left], term_counts[right])
    shared_counts = _multiply_rows(terms.indicators, left, terms.indicators, right)
    return (
        (shared_counts >= np.maximum(min_shared_counts, _MIN_COPY_TERM_COUNT))
        | (reports["similar_group"][left] == reports["similar_group"][right])
        | (reports["sender_hash"][left] == reports["sender_hash"][right])
    )


def _multiply_rows(
    left_matrix: sparse.csr_array, left: np.ndarray, right_matrix: sparse.csr_array, right: np.ndarray
) -> np.ndarray:
    """Return the dot product of each pair of rows."""
    products = np.zeros(len(left))
    for start in range(0, len(left), _PAIR_BATCH_SIZE):
        batch = slice(start, start + _PAIR_BATCH_SIZE)
        products[batch] = left_matrix[left[batch]].multiply(right_matrix[right[batch]]).sum(axis=1)
    return products
