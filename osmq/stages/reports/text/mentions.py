"""Finds the names of known places and roads in a report. A key is a token in the form that is compared."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import simplemma

from osmq.stages.reports.text.closures import extract_implicit_road_state, extract_road_states
from osmq.stages.reports.text.corpus import MemoDict, tokenize_text

_ABBREVIATIONS = {
    "road": "rd", "street": "st", "saint": "st", "avenue": "ave", "av": "ave", "highway": "hwy", "drive": "dr",
    "dv": "dr", "lane": "ln", "boulevard": "blvd", "crescent": "cres", "parade": "pde", "terrace": "tce",
    "motorway": "mwy", "mount": "mt",
}  # fmt: skip
_ABBREVIATION_WITH_PERIOD = re.compile(rf"\b({'|'.join(set(_ABBREVIATIONS.values()))})\.", re.IGNORECASE)
_PREPOSITIONS = {"in", "at", "near", "from", "to", "of", "around", "between", "on"}


@dataclass
class Mention:
    name: str  # As in the map or the gazetteer.
    surface_form: str
    in_location: bool
    road_state: str | None


class _Tokenizer:
    def __init__(self) -> None:
        self._chunk_tokens = MemoDict(_tokenize_chunk)
        self._token_keys = MemoDict(_compute_key)

    def split_text(self, text: str) -> tuple[list[str], list[str]]:
        """Return the tokens of `text` and their keys."""
        tokens = list(chain.from_iterable(map(self._chunk_tokens.__getitem__, text.replace("\n", " ; ").split())))
        return tokens, list(map(self._token_keys.__getitem__, tokens))


@dataclass
class NameIndex:
    """Names by phrase, which is a name's keys joined with spaces."""

    names_by_phrase: dict[str, list[str]]
    road_phrases: set[str]
    prefixes: set[str]

    @classmethod
    def from_names(cls, names: Iterable[str], road_flags: Iterable[bool]) -> NameIndex:
        index, tokenizer = cls({}, set(), set()), _Tokenizer()
        for name, is_road in zip(names, road_flags, strict=True):
            _, keys = tokenizer.split_text(name)
            phrase = " ".join(keys)
            if len(phrase) > 2 and any(map(str.isalpha, phrase)):
                index.names_by_phrase.setdefault(phrase, []).append(name)
                index.prefixes.update(" ".join(keys[:end]) for end in range(1, len(keys) + 1))
                if is_road:
                    index.road_phrases.add(phrase)
        return index


class MentionFinder:
    """Matches whole tokens, longest name first, ignoring case, accents, hyphens and abbreviations."""

    def __init__(self, index: NameIndex) -> None:
        self._index = index
        self._split_text = split_text = _Tokenizer().split_text
        self._has_prefix = MemoDict(lambda chunk: not index.prefixes.isdisjoint(split_text(chunk)[1]))
        self._is_english_word = MemoDict(lambda key: simplemma.is_known(key, "en"))

    def find_mentions(self, text: str, location: str) -> list[Mention]:
        """Return the mentions in `location`, followed by those in `text`."""
        if not self._index.names_by_phrase:
            return []
        road_phrases = self._index.road_phrases
        location_tokens, location_keys = self._split_text(location)
        location_spans = list(self._iter_name_spans(location_keys))
        # Most lines of a long report contain no name, and need no tokenization.
        if road_phrases.isdisjoint(phrase for _, _, phrase in location_spans):
            lines = text.split("\n")
            text = "\n".join([line for line in lines if any(map(self._has_prefix.__getitem__, line.split()))])
        tokens, keys = self._split_text(text)
        spans = [span for span in self._iter_name_spans(keys) if self._is_proper_name(tokens, keys, *span[:2])]
        road_spans = [(start, end) for start, end, phrase in spans if phrase in road_phrases]
        road_states = extract_road_states(keys, road_spans) if road_spans else {}

        matches = []
        # If the text names no road, it describes the first road in the location.
        has_subject = bool(road_spans)
        for start, end, phrase in location_spans:
            state = None
            if not has_subject and phrase in road_phrases:
                state, has_subject = extract_implicit_road_state(keys), True
            matches.append((phrase, location_tokens[start:end], True, state))
        matches += [(phrase, tokens[start:end], False, road_states.get(start)) for start, end, phrase in spans]

        mentions: dict[str, Mention] = {}
        for phrase, matched_tokens, in_location, state in matches:
            for name in self._index.names_by_phrase[phrase]:
                mention = mentions.setdefault(name, Mention(name, " ".join(matched_tokens), in_location, state))
                mention.road_state = state or mention.road_state
        return list(mentions.values())

    def _iter_name_spans(self, keys: list[str]) -> Iterator[tuple[int, int, str]]:
        """Yield the start index, end index and phrase of the longest matches that do not overlap."""
        prefixes, previous_end = self._index.prefixes, 0
        for start in [index for index, key in enumerate(keys) if key in prefixes]:
            end, phrase, longest_match = start + 1, keys[start], None
            while start >= previous_end and phrase in prefixes:
                if phrase in self._index.names_by_phrase:
                    longest_match = start, end, phrase
                phrase, end = f"{phrase} {keys[end] if end < len(keys) else ''}", end + 1
            if longest_match:
                previous_end = longest_match[1]
                yield longest_match

    def _is_proper_name(self, tokens: list[str], keys: list[str], start: int, end: int) -> bool:
        """Distinguish towns such as Bell, Miles and Banana from common nouns, by capitalization."""
        if end - start > 1 or not self._is_english_word[keys[start]] or tokens[start][0] == "#":
            return True
        is_inside_sentence = start > 0 and (tokens[start - 1].islower() or keys[start - 1] in _PREPOSITIONS)
        return tokens[start][0].isupper() and is_inside_sentence


def _tokenize_chunk(chunk: str) -> list[str]:
    tokens = tokenize_text(_ABBREVIATION_WITH_PERIOD.sub(r"\1 ", chunk) if "." in chunk else chunk)
    return [token for token in tokens if token != "-"]


def _compute_key(token: str) -> str:
    key = re.sub("[\u0300-\u036f']", "", unicodedata.normalize("NFKD", token.casefold())).lstrip("#") or token
    return _ABBREVIATIONS.get(key, key)
