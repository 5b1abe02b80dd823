"""Compares each candidate's old and new value as strings, and drops the pairs that are not spellings of each other."""

import re
from collections.abc import Callable

import numpy as np
from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA, Prefix

from osmq.db import Columns

_NON_DIGITS = re.compile(r"\D+")
# Letters and Roman numerals that tell streets apart, as in "Block B" and "Phase II".
_ORDINAL_WORD = re.compile(r"\b(?:[A-Z]|[IVX]{2,4})\b(?![.'’-])")


def add_similarities(candidates: Columns) -> Columns:
    """Return the plausible rows of `candidates`, with the similarity features as further columns."""
    old_values, new_values = (_fill_nulls(candidates[name]) for name in ("old_value", "new_value"))
    old_forms, new_forms = (_fill_nulls(candidates[f"normalized_{name}_value"]) for name in ("old", "new"))
    old_words, new_words = ([value.casefold() for value in values] for values in (old_values, new_values))
    similarities = {
        "edit_distance": _compare_pairs(OSA.distance, old_forms, new_forms),
        "similarity": _compare_pairs(OSA.normalized_similarity, old_forms, new_forms),
        "word_similarity": _compare_pairs(fuzz.token_set_ratio, old_words, new_words) / 100,
        "prefix_length": _compare_pairs(Prefix.similarity, old_forms, new_forms),
        "old_length": np.array(list(map(len, old_forms)), float),
        "length_change": np.array(
            [len(new) - len(old) for old, new in zip(old_values, new_values, strict=True)], float
        ),
        "is_case_change": np.array([old == new for old, new in zip(old_words, new_words, strict=True)], bool),
        "accent_change": np.array(list(map(_count_non_ascii, new_values)), float)
        - list(map(_count_non_ascii, old_values)),
        "capital_change": np.array(list(map(_count_capitals, new_values)), float)
        - list(map(_count_capitals, old_values)),
        "has_empty_value": np.array([not (old and new) for old, new in zip(old_values, new_values, strict=True)], bool),
        "lowers_initial": np.array(
            [old[:1].isupper() and new[:1].islower() for old, new in zip(old_values, new_values, strict=True)], bool
        )
        & (candidates["key"] == "name"),
        "lacks_street_type": np.array(
            [
                " " not in old and re.search(rf"[ -]{re.escape(old)}$", new) is not None
                for old, new in zip(old_values, new_values, strict=True)
            ],
            bool,
        )
        & (candidates["new_word_count"] >= 20),
        "has_same_numbers": np.array(list(map(_has_same_numbers, old_values, new_values, strict=True)), bool),
    }
    is_plausible = _select_plausible(candidates | similarities)
    return {name: column[is_plausible] for name, column in (candidates | similarities).items()}


def _select_plausible(rows: Columns) -> np.ndarray:
    """Return the mask of the `rows` whose rule needs no similarity, or whose values are as similar as it needs."""
    edit_distance, similarity, has_same_numbers = rows["edit_distance"], rows["similarity"], rows["has_same_numbers"]
    # A proposal must not drop diacritics or a capital initial, since the careful spelling is often the rarer one.
    loses_detail = (edit_distance == 0) & (rows["accent_change"] < 0) | rows["lowers_initial"]
    has_commoner_word = ~(rows["new_word_count"] < rows["old_word_count"]) | (rows["accent_change"] > 0)
    is_misspelling = (edit_distance <= 1) & (similarity >= 0.85) & has_same_numbers & ~loses_detail & has_commoner_word
    is_contained = rows["word_similarity"] == 1
    is_inflection = rows["prefix_length"] >= rows["old_length"] + np.minimum(rows["length_change"], 0) - 1
    is_street_capitalization = rows["is_street"] & rows["is_case_change"] & (rows["key"] == "name")
    masks = {
        "street_spelling": is_misspelling & (rows["support_count"] > rows["own_count"] / 2) | rows["lacks_street_type"],
        "street_address": is_misspelling & ((edit_distance > 0) | (rows["accent_change"] > 0)),
        "address_street": is_contained | (similarity >= 0.8) & (edit_distance <= 3) & has_same_numbers,
        "variant": ~loses_detail
        & ~(is_street_capitalization & (rows["capital_change"] <= 1) & (rows["capital_change"] >= -1)),
        "word_form": ~loses_detail,
        "word_typo": (edit_distance == 1)
        & (rows["prefix_length"] >= 1)
        & ~is_inflection
        & ((rows["new_value_count"] > 0) | (rows["support_count"] >= 15) & (rows["old_length"] >= 6)),
        "duplicate": rows["has_empty_value"] | has_same_numbers & (is_contained | (similarity >= 0.8)),
    }
    return np.select([rows["source"] == source for source in masks], list(masks.values()), True)


def _fill_nulls(values: np.ndarray) -> list[str]:
    return [value or "" for value in values]


def _compare_pairs(scorer: Callable[..., float], values: list[str], other_values: list[str]) -> np.ndarray:
    return process.cpdist(values, other_values, scorer=scorer, dtype=np.float32).reshape(-1)


def _count_non_ascii(value: str) -> int:
    return len(value) - len(value.encode("ascii", "ignore"))


def _count_capitals(value: str) -> int:
    return sum(map(str.isupper, value))


def _has_same_numbers(value: str, other_value: str) -> bool:
    has_same_digits = _NON_DIGITS.sub("", value) == _NON_DIGITS.sub("", other_value)
    if value.casefold() == other_value.casefold():
        return True
    return has_same_digits and _ORDINAL_WORD.findall(value) == _ORDINAL_WORD.findall(other_value)
