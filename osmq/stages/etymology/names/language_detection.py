"""Detects a street name's language from its street word and from the names near it."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

from osmq.stages.etymology.names.languages import Language, load_languages
from osmq.stages.etymology.names.normalization import split_words
from osmq.stages.etymology.names.transliteration import detect_script

# "-ring" and "-pad" also end words of other languages, so a compound suffix counts only if its language is local.
_MIN_LOCAL_FRACTION = 0.05
# The weight of the parent cell's distribution, in names. It smooths the estimate for cells with few streets.
_PARENT_PSEUDO_COUNT = 10
_DEFAULT_LANGUAGES = {"cyrillic": "ru", "greek": "el"}
_DEFAULT_CODES = frozenset(_DEFAULT_LANGUAGES.values())

# Nested grid cells, from coarse to fine. The empty path is the whole region.
type CellPath = tuple[tuple[int, int], ...]


class _MarkerIndex(NamedTuple):
    """For each marker, the codes of the languages that have it."""

    prefixes: dict[str, list[str]]
    suffixes: dict[str, list[str]]
    word_endings: dict[str, list[str]]
    letters: dict[str, list[str]]


def compute_cell_path(lon: float, lat: float) -> CellPath:
    return (int(lon * 2), int(lat * 2)), (int(lon * 10), int(lat * 10))


class LanguageDetector:
    def __init__(self, located_names: Iterable[tuple[CellPath, str]]) -> None:
        self._name_counts: dict[CellPath, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        self._fractions: dict[CellPath, dict[str, float]] = {}
        for cell_path, name in located_names:
            codes = _match_languages(name)
            for code in codes:
                for depth in range(len(cell_path) + 1):
                    self._name_counts[cell_path[:depth]][code] += 1 / len(codes)

    def detect_language(self, cell_path: CellPath, name: str) -> Language:
        fractions = self._compute_fractions(cell_path)
        codes = [
            code
            for code, has_street_word in _match_languages(name).items()
            if has_street_word or fractions.get(code, 0) >= _MIN_LOCAL_FRACTION
        ]
        if not codes:
            script = detect_script(name)
            codes = [code for code in fractions if load_languages()[code].script == script]
            codes = codes or [_DEFAULT_LANGUAGES.get(script, "en")]
        return load_languages()[max(codes, key=lambda code: (fractions.get(code, 0), code in _DEFAULT_CODES))]

    def _compute_fractions(self, cell_path: CellPath) -> dict[str, float]:
        """Return each language's smoothed fraction of the names in a cell."""
        if cell_path not in self._fractions:
            counts = self._name_counts[cell_path].copy()
            for code, fraction in self._compute_fractions(cell_path[:-1]).items() if cell_path else ():
                counts[code] += _PARENT_PSEUDO_COUNT * fraction
            total = sum(counts.values())
            self._fractions[cell_path] = {code: count / total for code, count in sorted(counts.items())}
        return self._fractions[cell_path]


@lru_cache(50_000)
def _match_languages(name: str) -> dict[str, bool]:
    """Map the code of each language with a marker in `name` to whether the marker is a separate street word."""
    words = split_words(name.lower())
    if not words:
        return {}
    first, last, markers = words[0], words[-1], _build_marker_index()
    matches = {code: False for start in range(2, len(last) - 1) for code in markers.word_endings.get(last[start:], ())}
    matches |= {
        code: False for letter in sorted(markers.letters.keys() & set(last)) for code in markers.letters[letter]
    }
    if len(words) > 1:
        matches |= dict.fromkeys(markers.prefixes.get(first, []) + markers.suffixes.get(last, []), True)
    return matches


@cache
def _build_marker_index() -> _MarkerIndex:
    markers = _MarkerIndex(defaultdict(list), defaultdict(list), defaultdict(list), defaultdict(list))
    for code, language in load_languages().items():
        for word in language.prefixes:
            markers.prefixes[word].append(code)
        for word in language.suffixes:
            markers.suffixes[word].append(code)
            if language.forms_compounds:
                markers.word_endings[word].append(code)
        for hint in language.detection_hints:
            (markers.letters if len(hint) == 1 else markers.word_endings)[hint].append(code)
    return markers
