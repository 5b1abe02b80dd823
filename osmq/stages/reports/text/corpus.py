"""Tokenizes texts into arrays of vocabulary indices, so that each distinct word is processed once."""

import re
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from osmq.learn.matrices import build_indicator_matrix

# Chinese and Japanese have no spaces, so each character is a token.
_IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff"
# \w excludes the combining marks of Indic and other scripts.
_LETTER = rf"(?:[^\W_{_IDEOGRAPHS}]|[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0eff])"
_TOKEN = re.compile(rf"\[(?:PHONE|EMAIL|NAME|USER|URL)\]|#?{_LETTER}+(?:'{_LETTER}+)?|\.\.\.|[^\s_]")
_LINK = re.compile(r"https?:\S*|\bwww\.\S+")
_NUMBER = re.compile(r"\d+")


class MemoDict[Value](dict[str, Value]):
    """Memoizes `function`. Inside `map`, its `__getitem__` is faster than functools.cache."""

    def __init__(self, function: Callable[[str], Value]) -> None:
        self.function = function

    def __missing__(self, key: str) -> Value:
        self[key] = value = self.function(key)
        return value


def tokenize_text(text: str) -> list[str]:
    if text.isascii() and text.isalnum():
        return [text]
    return _TOKEN.findall(_LINK.sub("[URL]", text).replace("’", "'").replace("…", "..."))


def normalize_token(token: str) -> str:
    """Convert `token` to lower case, and replace each number with one zero per digit, up to four."""
    if token.isalpha():
        return token.lower()
    return _NUMBER.sub(lambda number: "0" * min(len(number[0]), 4), token.lower())


def join_titles(titles: Iterable[str], descriptions: Iterable[str]) -> list[str]:
    """Join each title to its description, unless it is a prefix of the description, as in text messages."""
    pairs = zip(titles, descriptions, strict=True)
    return [text if text.startswith(title.rstrip(".… ")) else f"{title}\n{text}" for title, text in pairs]


def hash_terms(terms: Iterable[str]) -> np.ndarray:
    return np.array([zlib.crc32(term.encode()) for term in terms], dtype=np.uint64)


def mix_term_hashes(hashes: np.ndarray) -> np.ndarray:
    """Mix the bits of uint64 values. The pretrained prior's term hashes depend on this exact function."""
    for _ in range(2):
        hashes = (hashes ^ (hashes >> np.uint64(31))) * np.uint64(0x9E3779B97F4A7C15)
    return hashes ^ (hashes >> np.uint64(29))


@dataclass
class Corpus:
    """All tokens of some texts, in order. A surface form is a token as written; a word is a normalized token."""

    text_count: int
    token_text_indices: np.ndarray
    token_form_indices: np.ndarray
    surface_forms: list[str]
    form_word_indices: np.ndarray
    words: list[str]

    @classmethod
    def from_texts(cls, texts: Iterable[str]) -> Corpus:
        # A chunk is a run of characters between whitespace. Each distinct chunk is tokenized once.
        text_chunks = pc.utf8_split_whitespace(pa.array(texts, pa.large_string()))
        chunks = text_chunks.flatten().dictionary_encode()
        chunk_tokens = pa.array(map(tokenize_text, chunks.dictionary.to_pylist()), pa.list_(pa.string()))
        forms = chunk_tokens.flatten().dictionary_encode()
        form_indices = pa.ListArray.from_arrays(chunk_tokens.offsets, forms.indices).take(chunks.indices)
        text_indices = text_chunks.value_parent_indices().take(form_indices.value_parent_indices())
        surface_forms = forms.dictionary.to_pylist()
        vocabulary: dict[str, int] = {}
        word_indices = [vocabulary.setdefault(normalize_token(form), len(vocabulary)) for form in surface_forms]
        return cls(
            len(text_chunks),
            text_indices.to_numpy().astype(np.int32),
            form_indices.flatten().to_numpy(),
            surface_forms,
            np.array(word_indices, dtype=np.int32),
            list(vocabulary),
        )

    @classmethod
    def from_reports(cls, titles: Iterable[str], descriptions: Iterable[str]) -> Corpus:
        return cls.from_texts(join_titles(titles, descriptions))

    @cached_property
    def word_hashes(self) -> np.ndarray:
        return hash_terms(self.words)

    @cached_property
    def token_word_indices(self) -> np.ndarray:
        return self.form_word_indices[self.token_form_indices]

    @cached_property
    def word_indicators(self) -> sparse.csr_array:
        """The indicator matrix of texts by words."""
        shape = self.text_count, len(self.words)
        return build_indicator_matrix(self.token_text_indices, self.token_word_indices, shape)

    @cached_property
    def form_letter_counts(self) -> np.ndarray:
        """The length of each surface form that starts with a letter, and 0 for the others."""
        return np.array([len(form) * form[0].isalpha() for form in self.surface_forms], dtype=float)

    @cached_property
    def is_form_capitalized(self) -> np.ndarray:
        return np.array([form.istitle() for form in self.surface_forms], dtype=bool)
