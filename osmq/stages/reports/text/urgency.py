"""Scores the danger to life in a text from the concepts that it mentions. It needs no labels.

data/urgency/ has each language's phrases, in the syntax of lexicon.py. Its keys are those of CONCEPTS, and:

- `request` raises a score, and `resolved` lowers it.
- `negation` cancels a following harm, with only `filler` words between them; `trailing_negation` a preceding one.
- `ignored` lists idioms, which hide the shorter phrases within them.
"""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from osmq.stages.reports.text.corpus import Corpus
from osmq.stages.reports.text.lexicon import Lexicon, Matches, select_phrase_tokens


class Concept(NamedTuple):
    weight: float  # The urgency of a short text with only this concept.
    description: str
    # "No injuries" negates a harm, whereas "no doctor" states a need.
    is_harm: bool = False


LEXICON_DIRECTORY = Path(__file__).parents[1] / "data" / "urgency"
# In descending order of weight.
CONCEPTS = {
    "trapped": Concept(0.9, "trapped", is_harm=True),
    "critical": Concept(0.85, "critical condition", is_harm=True),
    "rescue": Concept(0.8, "needs rescue"),
    "injured": Concept(0.6, "injured", is_harm=True),
    "stranded": Concept(0.55, "stranded", is_harm=True),
    "violence": Concept(0.5, "violence", is_harm=True),
    "medical": Concept(0.45, "medical care"),
    "illness": Concept(0.4, "illness", is_harm=True),
    "missing": Concept(0.4, "missing", is_harm=True),
    "response": Concept(0.25, "rescue work"),
    "facility": Concept(0.2, "health facility"),
    "hazard": Concept(0.15, "hazard", is_harm=True),
    "dead": Concept(0.12, "deaths", is_harm=True),
    "starving": Concept(0.12, "hunger or thirst"),
    "vulnerable": Concept(0.08, "vulnerable people"),
    "supplies": Concept(0.03, "supplies"),
}
_BASE_URGENCY = 0.02
_REQUEST_LOGIT = 0.7
_RESOLVED_LOGIT = -1.0
# A text states its subject first, and a long one mentions more concepts by chance. Each factor of e by which a
# concept's position or the text's length exceeds these counts subtracts _DISCOUNT_LOGIT.
_LEAD_TOKEN_COUNT = 20
_SHORT_TEXT_TOKEN_COUNT = 60
_DISCOUNT_LOGIT = 0.5
# No discount lowers a text with such a concept below 0.5.
_MIN_SEVERE_WEIGHT = 0.8
_MAX_FILLER_COUNT = 3
_MAX_REASON_COUNT = 4


@cache
def load_lexicon() -> Lexicon:
    return Lexicon.from_directory(LEXICON_DIRECTORY)


def score_urgency(texts: Iterable[str], categories: Iterable[str] | None = None) -> tuple[np.ndarray, list[str]]:
    """Return the urgency of each of `texts`, from 0 to 1, and the descriptions of its concepts of highest weight.

    A concept in a text's entry of `categories` counts as if the text began with it.
    """
    positions, token_counts = _locate_concepts(texts)
    if categories is not None:
        positions[np.isfinite(_locate_concepts(categories)[0])] = 0
    positions, (is_request, is_resolved) = positions[:, :-2], np.isfinite(positions[:, -2:].T)
    base_weights = np.array([concept.weight for concept in CONCEPTS.values()])
    weights = expit(logit(base_weights) - _DISCOUNT_LOGIT * np.log(np.maximum(positions / _LEAD_TOKEN_COUNT, 1)))
    # A noisy OR: each concept is independent evidence.
    logits = logit(1 - (1 - _BASE_URGENCY) * (1 - weights).prod(axis=1))
    logits += _REQUEST_LOGIT * is_request + _RESOLVED_LOGIT * is_resolved
    logits -= _DISCOUNT_LOGIT * np.log(np.maximum(token_counts / _SHORT_TEXT_TOKEN_COUNT, 1))
    urgencies, indicators = expit(logits), np.isfinite(positions)
    is_severe = indicators[:, base_weights >= _MIN_SEVERE_WEIGHT].any(axis=1) & ~is_resolved
    return np.where(is_severe, np.maximum(urgencies, 0.5 + urgencies / 100), urgencies), _describe_concepts(indicators)


def _locate_concepts(texts: Iterable[str]) -> tuple[np.ndarray, np.ndarray]:
    """Return texts by CONCEPTS, request and resolved: the first token index, or inf. Also return the token counts."""
    # A line break ends a phrase and the scope of a negation.
    corpus = Corpus.from_texts([text.replace("\n", " . ") for text in texts])
    word_indices, text_indices = select_phrase_tokens(corpus)
    matches = load_lexicon().find_matches(corpus.words, word_indices, text_indices)
    is_negatable = np.isin(matches.concepts, ["resolved", *(name for name in CONCEPTS if CONCEPTS[name].is_harm)])
    is_affirmed = ~(is_negatable & _find_negated_matches(matches, text_indices))
    positions = np.full((corpus.text_count, len(CONCEPTS) + 2), np.inf)
    for column, name in enumerate([*CONCEPTS, "request", "resolved"]):
        starts = matches.starts[is_affirmed & (matches.concepts == name)]
        rows = text_indices[starts]
        np.minimum.at(positions[:, column], rows, starts - np.searchsorted(text_indices, rows))
    return positions, np.bincount(text_indices, minlength=corpus.text_count)


def _find_negated_matches(matches: Matches, text_indices: np.ndarray) -> np.ndarray:
    def mark_positions(positions: np.ndarray) -> np.ndarray:
        mask = np.zeros(len(text_indices) + 1, dtype=bool)
        mask[positions] = True
        # A negation does not extend into another text.
        return mask & (np.diff(text_indices, prepend=-1, append=-1) == 0)

    is_in_scope = mark_positions(matches.ends[matches.concepts == "negation"])
    is_filler = matches.concepts == "filler"
    for _ in range(_MAX_FILLER_COUNT):
        is_in_scope |= mark_positions(matches.ends[is_filler & is_in_scope[matches.starts]])
    starts_negation = mark_positions(matches.starts[matches.concepts == "trailing_negation"])
    return is_in_scope[matches.starts] | starts_negation[matches.ends]


def _describe_concepts(indicators: np.ndarray) -> list[str]:
    descriptions = np.array([concept.description for concept in CONCEPTS.values()])
    combinations = indicators @ (1 << np.arange(len(CONCEPTS)))
    _, first_indices, inverse = np.unique(combinations, return_index=True, return_inverse=True)
    texts = [", ".join(descriptions[indicators[index]][:_MAX_REASON_COUNT]) for index in first_indices]
    return [texts[index] for index in inverse]
