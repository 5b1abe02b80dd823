"""Tokenizes names, and computes a word's normalized spelling and its phonetic code."""

import re
import unicodedata
from functools import lru_cache

from osmq.stages.etymology.names.transliteration import transliterate_cyrillic, transliterate_greek

_WORD_CACHE_SIZE = 1 << 18
# OSM's limit for a tag value. It also keeps every key below the size limit of a B-tree entry.
_MAX_NAME_LENGTH = 255
_WORD = re.compile(r"[^\W_]+")
_CYRILLIC_LETTER = re.compile(r"[\u0400-\u04ff]")
_PARENTHESES = re.compile(r"\(.*?\)")
_POSSESSIVE_APOSTROPHE = re.compile(r"['’ʼ](?=(?:s|a|ego)\b)")
_TRANSLITERATIONS = str.maketrans(
    {"ß": "ss", "ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa", "æ": "ae", "œ": "oe"}
    | {"ł": "l", "đ": "d", "ð": "d", "þ": "th", "ı": "i"}
)
# Graphemes that differ between transcriptions of one name: Puškin, Puschkin, Puszkin, Pouchkine.
_PHONETIC_REPLACEMENTS = {
    **dict.fromkeys(("tsch", "tch", "cz", "ch", "kh", "sch", "sh", "sz", "zh", "tz", "ts", "z"), "s"),
    **dict.fromkeys(("ck", "qu", "q", "c"), "k"),
    "ph": "f",
    "th": "t",
    "dt": "t",
    "gh": "g",
    "x": "ks",
    "w": "v",
    "y": "i",
    "j": "i",
    "ae": "a",
    "oe": "o",
    "ue": "u",
    "ou": "u",
    "ce": "se",
    "cae": "se",
    "ci": "si",
    "cy": "si",
}
_GRAPHEME = re.compile("|".join(sorted(_PHONETIC_REPLACEMENTS, key=len, reverse=True)))
_SIBILANTS = str.maketrans({"č": "ch", "ć": "ch", "ç": "s", "ћ": "ch"})
_REPEATED_LETTER = re.compile(r"(.)\1+")
_ROMAN_NUMERALS = {
    tens + ones: 10 * tens_digit + ones_digit
    for tens_digit, tens in enumerate(("", "X", "XX"))
    for ones_digit, ones in enumerate(("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"))
    if tens or ones
}


def remove_parentheses(name: str) -> str:
    return _PARENTHESES.sub("", name)


def split_words(name: str) -> list[str]:
    """Return the words in their original case. An apostrophe separates (d'Arc), except before a suffix (George'a)."""
    name = name[:_MAX_NAME_LENGTH]
    if name.isascii() and "'" not in name:
        return _WORD.findall(name)
    return _WORD.findall(_POSSESSIVE_APOSTROPHE.sub("", unicodedata.normalize("NFC", name)))


@lru_cache(_WORD_CACHE_SIZE)
def normalize_word(word: str) -> str:
    """Transliterate the lower-case `word`, remove its diacritics, and expand ß and umlauts."""
    if word.isascii():
        return word
    if _CYRILLIC_LETTER.search(word):
        return remove_diacritics(transliterate_cyrillic(word))[: 3 * len(word)]
    spelling = remove_diacritics(word.translate(_TRANSLITERATIONS))
    return (spelling if spelling.isascii() else transliterate_greek(spelling))[: 3 * len(word)]


def remove_diacritics(word: str) -> str:
    return "".join(letter for letter in unicodedata.normalize("NFKD", word) if not unicodedata.combining(letter))


@lru_cache(_WORD_CACHE_SIZE)
def compute_phonetic_code(word: str) -> str:
    """Return a code that the lower-case `word` shares with its transcriptions in other languages."""
    code = _GRAPHEME.sub(lambda match: _PHONETIC_REPLACEMENTS[match[0]], normalize_word(word.translate(_SIBILANTS)))
    return _REPEATED_LETTER.sub(r"\1", code)


def parse_regnal_number(word: str) -> int | None:
    """Return the value of a Roman numeral, which may have a suffix: Christian IX's, Albert Ier."""
    return _ROMAN_NUMERALS.get(word) or _ROMAN_NUMERALS.get(word.removesuffix("er").removesuffix("s"))
