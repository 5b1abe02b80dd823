"""Parses a street's name into its street word, titles, initials and the words that may name a person."""

import re
from dataclasses import dataclass, field, replace
from enum import StrEnum, auto
from itertools import groupby

from osmq.stages.etymology.names.languages import Language, TitleKind
from osmq.stages.etymology.names.normalization import parse_regnal_number, remove_parentheses, split_words

_VARIANT_SEPARATOR = re.compile(r"\s+[-–—/]\s+|[;/|]")
_MAX_VARIANTS = 3
_MAX_NAMESAKES = 4
_MAX_ABBREVIATION_LENGTH = 4


class StreetWordPosition(StrEnum):
    """In German, this distinguishes Berliner Straße (a place) from Berlinerstraße (a person)."""

    ABSENT = auto()
    PREFIX = auto()
    AFTER_SPACE = auto()
    AFTER_HYPHEN = auto()
    COMPOUND = auto()


@dataclass(slots=True)
class ParsedStreetName:
    language: Language
    street_word: str = ""
    street_word_position: StreetWordPosition = StreetWordPosition.ABSENT
    words: list[str] = field(default_factory=list)
    initials: str = ""
    regnal_number: int | None = None
    title_kinds: set[TitleKind] = field(default_factory=set)
    particles: list[str] = field(default_factory=list)
    # Articles, prepositions, numbers, lower-case words and place adjectives, which are evidence against a person.
    non_name_word_count: int = 0
    # Whether the last word is a surname that several persons share, and so may have a plural ending.
    is_plural: bool = False


def split_name_variants(name: str) -> list[str]:
    """Return each language's part of a multilingual `name`, or else `name` alone."""
    return [variant for variant in _VARIANT_SEPARATOR.split(remove_parentheses(name)) if variant.strip()][
        :_MAX_VARIANTS
    ]


def parse_street_name(text: str, language: Language) -> ParsedStreetName:
    name = ParsedStreetName(language)
    return _parse_tokens(text, _extract_street_word(text, name), name)


def split_namesakes(text: str, name: ParsedStreetName) -> list[ParsedStreetName]:
    """Return one name per person if `text`, which was parsed as `name`, may refer to several.

    Of a family's name, such as Gebrüder-Grimm-Straße, the result is the surname alone.
    """
    language = name.language
    if TitleKind.FAMILY in name.title_kinds and len(name.words) == 1:
        return [replace(name, title_kinds=set(), non_name_word_count=0, is_plural=True)]
    tokens = _extract_street_word(text, ParsedStreetName(language))
    runs = groupby(tokens, lambda token: token.lower() in language.conjunctions and f"{token}." not in text)
    token_groups = [list(run) for is_conjunction, run in runs if not is_conjunction]
    if not 2 <= len(token_groups) <= _MAX_NAMESAKES:
        return []
    parts = [
        _parse_tokens(text, group, ParsedStreetName(language, name.street_word, name.street_word_position))
        for group in token_groups
    ]
    if not all(part.words for part in parts):
        return []
    *leading_parts, last_part = parts
    for part in leading_parts:
        # Pierre et Marie Curie.
        if len(part.words) == 1 and len(last_part.words) > 1:
            part.words.append(last_part.words[-1])
            part.particles, part.is_plural, last_part.is_plural = last_part.particles, True, True
    return parts


def _parse_tokens(text: str, tokens: list[str], name: ParsedStreetName) -> ParsedStreetName:
    """Add `tokens`, which are words of `text`, to `name`, and return it."""
    language, is_mixed_case = name.language, not (text.islower() or text.isupper())
    for position, token in enumerate(tokens, 1):
        word, is_last, has_period = token.lower(), position == len(tokens), f"{token}." in text
        # A title in the last position is a surname: Martin Luther King, Oskar Maria Graf.
        if word in language.title_kinds and (not is_last or (name.words and language.has_trailing_titles)):
            name.title_kinds.add(language.title_kinds[word])
        elif name.words and (number := parse_regnal_number(token)) and (len(word) > 1 or is_last or not has_period):
            name.regnal_number = number
        elif word in language.particles and not is_last and not has_period:
            name.particles.append(word)
        elif (word in language.function_words and not is_last) or not word.isalpha():
            name.non_name_word_count += 1
        elif not is_last and (len(word) == 1 or (len(word) <= _MAX_ABBREVIATION_LENGTH and has_period)):
            name.initials += word[0]
        elif language.surname_may_lead and name.words and len(word) == 1:
            name.initials += word
        else:
            name.non_name_word_count += is_mixed_case and token.islower()
            name.words.append(word)
    if name.street_word_position == StreetWordPosition.AFTER_SPACE and len(tokens) == 1:
        name.non_name_word_count += tokens[0].lower().endswith(language.place_adjective_endings)
    return name


def _extract_street_word(text: str, name: ParsedStreetName) -> list[str]:
    """Set the street word of `name` and its position, and return the other tokens of `text`."""
    language, tokens = name.language, split_words(text)
    while len(tokens) > 1 and tokens[0].lower() in language.prefixes:
        name.street_word, name.street_word_position = name.street_word or tokens[0].lower(), StreetWordPosition.PREFIX
        del tokens[0]
    if len(tokens) > 1 and tokens[-1].lower() in language.suffixes:
        last_token = tokens.pop()
        has_hyphen = f"-{last_token}" in text
        name.street_word = last_token.lower()
        name.street_word_position = StreetWordPosition.AFTER_HYPHEN if has_hyphen else StreetWordPosition.AFTER_SPACE
    elif tokens and not name.street_word and (suffix := language.find_compound_suffix(tokens[-1].lower())):
        name.street_word, name.street_word_position = suffix, StreetWordPosition.COMPOUND
        tokens[-1] = tokens[-1][: -len(suffix)]
    return tokens
