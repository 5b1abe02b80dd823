"""Finds the common tag that a rare tag misspells."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

from rapidfuzz.distance import OSA

type Tag = tuple[str, str]

MIN_COMMON_COUNT = 20
_MAX_RARE_COUNT = 3
# A tag that is not rare is a typo only if the similar tag is this many times as frequent.
_MIN_FREQUENCY_RATIO = 50
_ENUM_VALUE = re.compile("[a-z]+(?:[_-][a-z]+)*")


class Correction(NamedTuple):
    tag: Tag
    typo_count: int


def count_typos(actual: str, expected: str) -> int | None:
    """Return the edit distance, ignoring case and separators, or None if `actual` may be a different word."""
    # Numbered and plural forms are deliberate.
    if any(map(str.isdigit, actual)) or actual == f"{expected}s":
        return None
    actual, expected = _normalize_word(actual), _normalize_word(expected)
    max_distance = 2 if len(expected) >= 10 else 1
    distance = OSA.distance(actual, expected, score_cutoff=max_distance)
    if distance == 0:
        return 0
    # These edits tend to make another word: in the first letter (wedge, hedge), a substitution unless the word is long
    # (printer, painter), and any new letter in a short word (bar, barn).
    has_same_letters = set(actual) == set(expected)
    min_length = 3 if has_same_letters else 8 if len(actual) == len(expected) else 5
    return distance if distance <= max_distance and actual[:1] == expected[0] and len(expected) >= min_length else None


@cache
def _normalize_word(word: str) -> str:
    return re.sub(r"[\s_.,;-]", "", word.lower())


class Speller:
    """Compares tags with those in `dictionary`, and with those that are common in `usage_counts`."""

    def __init__(self, usage_counts: Mapping[Tag, int], dictionary: set[Tag]) -> None:
        self._usage_counts, self._dictionary = usage_counts, dictionary
        self._known_words = {word for tag in dictionary for word in tag}
        common_tags = {tag for tag, count in usage_counts.items() if count >= MIN_COMMON_COUNT}
        self._values_by_key: dict[str, list[str]] = defaultdict(list)
        self._keys_by_value: dict[str, list[str]] = defaultdict(list)
        for key, value in sorted(common_tags.union(dictionary)):
            if _ENUM_VALUE.fullmatch(value):
                self._values_by_key[key].append(value)
                if (key, value) in dictionary:
                    self._keys_by_value[value].append(key)

    def find_correction(self, tag: Tag, usage_count: int) -> Correction | None:
        if tag in self._dictionary:
            return None
        candidates = []
        for similar_tag, typo_count in self._iter_similar_tags(tag):
            similar_count, is_known = self._usage_counts.get(similar_tag, 0), similar_tag in self._dictionary
            if typo_count == 0:
                is_error = is_known or similar_count >= 5 * usage_count
            else:
                # The values yes and no fit any key, so they do not confirm a similar one.
                is_rare = usage_count <= _MAX_RARE_COUNT and tag[1] not in ("yes", "no")
                is_error = similar_count >= _MIN_FREQUENCY_RATIO * usage_count or (is_rare and is_known)
            if is_error:
                candidates.append((typo_count, not is_known, -similar_count, similar_tag))
        return Correction(min(candidates)[3], min(candidates)[0]) if candidates else None

    def _iter_similar_tags(self, tag: Tag) -> Iterator[tuple[Tag, int]]:
        """Yield the tags that `tag` may misspell. A key or value that the dictionary uses elsewhere is no typo."""
        key, value = tag
        if value not in self._known_words:
            for known_value in self._values_by_key.get(key, ()):
                if known_value != value and (typo_count := count_typos(value, known_value)) is not None:
                    yield (key, known_value), typo_count
        if key not in self._values_by_key and key not in self._known_words:
            for known_key in self._keys_by_value.get(value.lower(), ()):
                if (typo_count := count_typos(key, known_key)) is not None:
                    yield (known_key, value.lower()), typo_count
