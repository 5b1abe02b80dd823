"""A character trigram model of a region's names."""

import math
import re
from collections import Counter
from collections.abc import Iterable

_SMOOTHING_COUNT = 3
_ALPHABET_SIZE = 200
_MAX_NGRAM_LENGTH = 3
_PADDING = " " * (_MAX_NGRAM_LENGTH - 1)
_BASELINE_NAME_COUNT = 200


class NameModel:
    """Scores a name as if it were not among `names`, so an edit that added it to the map cannot vouch for it."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = set(map(_normalize_name, names))
        self._counts = _count_ngrams("".join(self._names))
        sample = sorted(self._names)[:: len(self._names) // _BASELINE_NAME_COUNT + 1]
        self._mean_bits = sum(map(self._compute_bits_per_character, sample)) / len(sample) if sample else math.nan

    def compute_surprisal(self, name: str) -> float:
        """Return the bits per character of `name` above the region's mean, or NaN if the region has no names."""
        return self._compute_bits_per_character(_normalize_name(name)) - self._mean_bits

    def _compute_bits_per_character(self, text: str) -> float:
        own_counts = _count_ngrams(text if text in self._names else "")
        bits = 0.0
        for end in range(_MAX_NGRAM_LENGTH, len(text) + 1):
            probability = 1 / _ALPHABET_SIZE
            for length in range(1, _MAX_NGRAM_LENGTH + 1):
                ngram, context = text[end - length : end], text[end - length : end - 1]
                ngram_count, context_count = (self._counts[key] - own_counts[key] for key in (ngram, context))
                probability = (ngram_count + _SMOOTHING_COUNT * probability) / (context_count + _SMOOTHING_COUNT)
            bits -= math.log2(probability)
        return bits / (len(text) - len(_PADDING))


def _normalize_name(name: str) -> str:
    return f"{_PADDING}{re.sub(r'\d+', '0', name)} "


def _count_ngrams(text: str) -> Counter[str]:
    counts = Counter({"": len(text)})
    for length in range(1, _MAX_NGRAM_LENGTH + 1):
        counts.update(text[start : start + length] for start in range(len(text) - length + 1))
    return counts
