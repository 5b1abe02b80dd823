"""Finds the phrases of a multilingual lexicon in a corpus, without identifying a text's language.

A lexicon is a directory of TOML files that map a concept to comma-separated phrases. In a phrase, `a|b` matches
either word and `a*` matches a prefix. Case, accents, hyphens, elided articles and Arabic clitics are ignored.
"""

import re
import tomllib
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from osmq.stages.reports.text.corpus import Corpus, tokenize_text

_ELISION = re.compile(r"^(?:[dlns]|qu)'")
# Latin and Cyrillic accents, Arabic vowel signs and tatweel, the Devanagari nukta, and the apostrophe of n't.
_IGNORED_CHARACTERS = re.compile("[\u0300-\u036f\u064b-\u065f\u0640\u093c#]|(?<=n)'(?=t)")
# Letters that keyboards substitute for each other: Turkish, and Arabic, Persian and Urdu.
_LETTER_VARIANTS = str.maketrans("ıىیكةہ", "iييکهه")
_ARABIC_CLITICS = re.compile("^[وف]?(?:[بک]?ال|لل|[بل])?")
_ARABIC_ARTICLE = re.compile("^و?(?:ال)?")


class Matches(NamedTuple):
    """Phrases as ranges of tokens, sorted by start. None lies within a longer one."""

    starts: np.ndarray
    ends: np.ndarray
    concepts: np.ndarray


@dataclass
class Lexicon:
    # An element is a set of alternative words. Each phrase is its concept and the indices of its elements.
    phrases: list[tuple[str, list[int]]] = field(default_factory=list)
    elements_by_word: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    elements_by_prefix: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    element_indices: dict[str, int] = field(default_factory=dict)

    @classmethod
    def from_directory(cls, directory: Path) -> Lexicon:
        lexicon = cls()
        for path in sorted(directory.glob("*.toml")):
            for concept, phrases in tomllib.loads(path.read_text("utf-8")).items():
                for phrase in phrases.split(","):
                    lexicon.add_phrase(concept, phrase)
        return lexicon

    def add_phrase(self, concept: str, phrase: str) -> None:
        # Chinese and Japanese have one token per character.
        elements = [
            element for word in phrase.split() for element in ([word] if {"|", "*"} & {*word} else tokenize_text(word))
        ]
        for element in elements:
            if element not in self.element_indices:
                index = self.element_indices[element] = len(self.element_indices)
                for word in element.split("|"):
                    target = self.elements_by_prefix if word.endswith("*") else self.elements_by_word
                    target[normalize_word(word.removesuffix("*"))].append(index)
        self.phrases.append((concept, [self.element_indices[element] for element in elements]))

    def find_matches(self, words: list[str], word_indices: np.ndarray, text_indices: np.ndarray) -> Matches:
        """Match tokens that have the `word_indices` into `words`. No phrase spans two `text_indices`."""
        element_words = defaultdict(list)
        for word_index, word in enumerate(words):
            for element in self._find_elements(word):
                element_words[element].append(word_index)
        order = np.argsort(word_indices, kind="stable")
        offsets = np.searchsorted(word_indices[order], np.arange(len(words) + 1))
        matches = [Matches(np.zeros(0, int), np.zeros(0, int), np.zeros(0, str))]
        for concept, elements in self.phrases:
            if all(element in element_words for element in elements):
                starts = np.concatenate([order[offsets[i] : offsets[i + 1]] for i in element_words[elements[0]]])
                starts = starts[starts + len(elements) <= len(word_indices)]
                for offset, element in enumerate(elements[1:], 1):
                    starts = starts[np.isin(word_indices[starts + offset], element_words[element])]
                starts = starts[text_indices[starts] == text_indices[starts + len(elements) - 1]]
                matches.append(Matches(starts, starts + len(elements), np.full(len(starts), concept)))
        return _remove_nested_matches(Matches(*map(np.concatenate, zip(*matches, strict=True))))

    def _find_elements(self, word: str) -> set[int]:
        key = normalize_word(word)
        keys = {key} if key.isascii() else {key, _ARABIC_CLITICS.sub("", key), _ARABIC_ARTICLE.sub("", key)}
        elements: set[int] = set()
        for key in keys:
            elements.update(self.elements_by_word.get(key, ()))
            for length in range(2, min(len(key), 20) + 1):
                elements.update(self.elements_by_prefix.get(key[:length], ()))
        return elements


def normalize_word(word: str) -> str:
    if word.isascii() and word.isalpha():
        return word.lower()
    decomposed_word = unicodedata.normalize("NFKD", _ELISION.sub("", word.casefold()))
    return _IGNORED_CHARACTERS.sub("", decomposed_word).translate(_LETTER_VARIANTS)


def select_phrase_tokens(corpus: Corpus) -> tuple[np.ndarray, np.ndarray]:
    """Return the word index and the text index of each token, without the hyphens that join two words."""
    is_hyphen = np.array([word == "-" for word in corpus.words], dtype=bool)[corpus.token_word_indices]
    return corpus.token_word_indices[~is_hyphen], corpus.token_text_indices[~is_hyphen]


def _remove_nested_matches(matches: Matches) -> Matches:
    order = np.lexsort((-matches.ends, matches.starts))
    starts, ends, concepts = (values[order] for values in matches)
    is_first = (np.diff(starts, prepend=-1) != 0) | (np.diff(ends, prepend=-1) != 0)
    is_outermost = ends > np.maximum.accumulate(np.append(0, ends))[:-1]
    # A range that matches several concepts keeps them all.
    is_kept = is_outermost[is_first][np.cumsum(is_first) - 1]
    return Matches(starts[is_kept], ends[is_kept], concepts[is_kept])
