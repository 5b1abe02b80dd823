"""Parses a person's names into words, titles and keys of the person index."""

from collections.abc import Iterable, Iterator
from enum import StrEnum, auto
from functools import cache
from typing import NamedTuple

from osmq.stages.etymology.names import keys
from osmq.stages.etymology.names.languages import TitleKind, load_languages
from osmq.stages.etymology.names.normalization import (
    compute_phonetic_code,
    normalize_word,
    parse_regnal_number,
    remove_parentheses,
    split_words,
)

_MAX_NAME_WORDS = 6
_MAX_TERRITORY_WORDS = 3
_TERRITORY_PREPOSITIONS = frozenset({"of", "the"})
_ARISTOCRATIC_TITLE_KINDS = frozenset({TitleKind.RULER, TitleKind.NOBLE})


class NamePart(StrEnum):
    """The part of a person's name that a key is built from, in descending priority."""

    SURNAME = auto()
    MONONYM = auto()
    MIDDLE_NAME = auto()
    TERRITORY = auto()
    GIVEN_NAME = auto()


_NAME_PART_RANKS = {name_part: rank for rank, name_part in enumerate(NamePart)}


class PersonNameEntry(NamedTuple):
    spellings: list[str]
    phonetic_codes: list[str]
    initials: str
    word_count: int
    regnal_number: int | None
    title_kinds: list[TitleKind]
    has_particle: bool
    # The last two lists are parallel.
    keys: list[str]
    name_parts: list[NamePart]


class _ParsedPersonName(NamedTuple):
    words: list[str]
    territory_words: list[str]
    regnal_number: int | None
    title_kinds: set[TitleKind]
    # The concatenated particles before the last word.
    particles: str


def build_person_name_entry(
    labels: Iterable[str], family_names: Iterable[str], is_known_by_given_name: bool
) -> PersonNameEntry | None:
    """Index one person's `labels`, of which the first is the main one. Return None if none contains a word."""
    names = [name for name in map(_parse_person_name, labels) if name.words]
    if not names:
        return None
    name_parts: dict[str, NamePart] = {}
    title_kinds: set[TitleKind] = set()
    for name in names:
        title_kinds.update(name.title_kinds or ((TitleKind.RULER,) if name.regnal_number else ()))
        for key, name_part in _iter_person_keys(name, is_known_by_given_name):
            if key not in name_parts or _NAME_PART_RANKS[name_part] < _NAME_PART_RANKS[name_parts[key]]:
                name_parts[key] = name_part
    for family_name in family_names:
        for word in split_words(family_name.lower())[-1:]:
            name_parts[normalize_word(word)] = name_parts[keys.build_phonetic_key(word)] = NamePart.SURNAME
    main_name = names[0]
    words = {word for name in names for word in name.words + name.territory_words}
    return PersonNameEntry(
        spellings=sorted(set(map(normalize_word, words))),
        phonetic_codes=sorted({*map(compute_phonetic_code, words), *map(keys.compute_english_code, words)}),
        initials="".join(normalize_word(word)[:1] for word in main_name.words),
        word_count=len(main_name.words),
        regnal_number=main_name.regnal_number,
        title_kinds=sorted(title_kinds),
        has_particle=bool(main_name.particles),
        keys=list(name_parts),
        name_parts=list(name_parts.values()),
    )


@cache
def _collect_all_particles() -> frozenset[str]:
    return frozenset().union(*(language.particles for language in load_languages().values()))


def _parse_person_name(label: str) -> _ParsedPersonName:
    """Parse a label such as "Prince Charles II, Count of Flanders". Titles are recognized in English."""
    english_title_kinds, all_particles = load_languages()["en"].title_kinds, _collect_all_particles()
    words: list[str] = []
    territory_words: list[str] = []
    title_kinds: set[TitleKind] = set()
    regnal_number, particles, pending_particles, is_in_territory = None, "", "", False
    for clause in remove_parentheses(label).split(","):
        tokens = split_words(clause)
        for position, token in enumerate(tokens, 1):
            word, is_last = token.lower(), position == len(tokens)
            title_kind = english_title_kinds.get(word)
            # After a given name, King, Pope and Saint are surnames.
            if title_kind and (title_kind == TitleKind.EPITHET or is_in_territory or not (words or is_last)):
                title_kinds.add(title_kind)
            elif words and (number := parse_regnal_number(token)) and (len(word) > 1 or f"{token}." not in clause):
                regnal_number = regnal_number or (None if is_in_territory else number)
            elif word in _TERRITORY_PREPOSITIONS and words:
                is_in_territory = True
            elif word in all_particles and not is_last and (len(word) > 1 or token.islower()):
                pending_particles += word
            elif word.isalpha() and is_in_territory:
                territory_words.append(word)
            elif word.isalpha():
                words.append(word)
                particles, pending_particles = pending_particles, ""
        is_in_territory = True
    del words[_MAX_NAME_WORDS // 2 : -_MAX_NAME_WORDS // 2]
    return _ParsedPersonName(words, territory_words[:_MAX_TERRITORY_WORDS], regnal_number, title_kinds, particles)


def _iter_person_keys(name: _ParsedPersonName, is_known_by_given_name: bool) -> Iterator[tuple[str, NamePart]]:
    first, last = name.words[0], name.words[-1]
    is_ruler = bool(name.regnal_number or name.title_kinds & _ARISTOCRATIC_TITLE_KINDS)
    is_mononym = len(name.words) == 1 or (
        bool(is_ruler or name.territory_words or TitleKind.SAINT in name.title_kinds) and keys.is_given_name(last)
    )
    if is_mononym or TitleKind.RULER in name.title_kinds:
        yield keys.build_mononym_key(first, is_ruler=is_ruler), NamePart.MONONYM
    if name.regnal_number:
        yield keys.build_regnal_key(keys.compute_english_code(first), name.regnal_number), NamePart.MONONYM
    if len(name.words) > 1 and is_known_by_given_name and not keys.is_given_name(first):
        yield normalize_word(first), NamePart.GIVEN_NAME
    if name.particles:
        yield keys.build_phonetic_key(name.particles + last), NamePart.SURNAME

    surnames = [(last, NamePart.MONONYM if is_mononym else NamePart.SURNAME, len(name.words) - 1)]
    surnames += [(word, NamePart.MIDDLE_NAME, index) for index, word in enumerate(name.words[1:-1], 1)]
    surnames += [(word, NamePart.TERRITORY, len(name.words)) for word in name.territory_words]
    for word, name_part, index in surnames:
        if len(word) < 2:
            continue
        if name_part != NamePart.MIDDLE_NAME or not keys.is_given_name(word):
            yield normalize_word(word), name_part
            yield keys.build_phonetic_key(word), name_part
        code = keys.compute_english_code(word) if name_part == NamePart.MONONYM else compute_phonetic_code(word)
        if index and name_part == NamePart.SURNAME:
            yield keys.build_initial_key(first, code), name_part
        for given_name in name.words[:index]:
            if len(given_name) > 1:
                yield keys.build_full_name_key(compute_phonetic_code(given_name), code), name_part
                yield keys.build_full_name_key(keys.compute_english_code(given_name), code), name_part
