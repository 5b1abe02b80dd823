"""Builds the keys of the person index. A normalized word is a key too; the others differ from it by punctuation."""

from functools import lru_cache

from osmq.stages.etymology.names.languages import load_english_given_name_codes
from osmq.stages.etymology.names.normalization import compute_phonetic_code, normalize_word

PHONETIC_KEY_PREFIX = "~"


@lru_cache(1 << 17)
def compute_english_code(word: str) -> str:
    """Return the phonetic code of a given name's English form (Charles for Karl, Carlo and Karol), else of `word`."""
    code = compute_phonetic_code(word)
    return load_english_given_name_codes().get(code, code)


def is_given_name(word: str) -> bool:
    return compute_phonetic_code(word) in load_english_given_name_codes()


def build_phonetic_key(word: str) -> str:
    return PHONETIC_KEY_PREFIX + compute_phonetic_code(word)


def build_full_name_key(given_name_code: str, surname_code: str) -> str:
    """The first three letters of a given name are stable under most inflections and translations: Józefa, Joseph."""
    return f"{surname_code} {given_name_code[:3]}"


def build_initial_key(given_name: str, surname_code: str) -> str:
    return f"{surname_code} {normalize_word(given_name)[:1]}."


def build_regnal_key(given_name_code: str, regnal_number: int) -> str:
    return f"{given_name_code} {regnal_number}"


def build_mononym_key(given_name: str, *, is_ruler: bool) -> str:
    """Rulers have separate keys, as they would otherwise displace the saints from a key's top persons."""
    return ("^" if is_ruler else "=") + compute_english_code(given_name)
