"""Turns a parsed street name into a query of the person index: the keys to look up, and the name's own features."""

from collections.abc import Iterator, Mapping
from enum import StrEnum, auto
from functools import cache
from typing import NamedTuple

lazy from simplemma.strategies.dictionaries import StreamDictionaryFactory

from osmq.stages.etymology.names import keys
from osmq.stages.etymology.names.languages import Language, TitleKind
from osmq.stages.etymology.names.normalization import compute_phonetic_code, normalize_word
from osmq.stages.etymology.names.street_names import ParsedStreetName, StreetWordPosition
from osmq.stages.etymology.names.transliteration import anglicize_spelling

_MAX_GIVEN_NAMES = 3


class MatchType(StrEnum):
    """Which words of a street's name a key is built from."""

    FULL_NAME = auto()
    REGNAL_NUMBER = auto()
    INITIAL = auto()
    SINGLE_WORD = auto()
    MONONYM = auto()
    CONCATENATED = auto()
    LEADING_WORDS = auto()
    LAST_WORD = auto()


class WordClass(StrEnum):
    """What a one-word name means besides a person."""

    UNKNOWN = auto()
    PROPER_NOUN = auto()
    COMMON_WORD = auto()
    # A noun that often names streets, or the name of a nearby or famous settlement.
    TOPONYMIC = auto()


class _KeyMatch(NamedTuple):
    match_type: MatchType
    is_rare_form: bool = False
    is_inflected: bool = False


class StreetQuery(NamedTuple):
    language: str
    normalized_name: str
    street_word: str
    street_word_position: StreetWordPosition
    word_count: int
    initials: str
    regnal_number: int | None
    title_kinds: list[TitleKind]
    particle_count: int
    non_name_word_count: int
    word_class: WordClass
    is_last_word_given_name: bool
    last_word_spellings: list[str]
    last_word_codes: list[str]
    first_word_codes: list[str]
    second_word_codes: list[str]
    # The last four lists are parallel.
    keys: list[str]
    match_types: list[MatchType]
    is_rare_form: list[bool]
    is_inflected: list[bool]


def build_street_query(name: ParsedStreetName) -> StreetQuery | None:
    """Return None if `name` gives no key."""
    if not name.words or not (matches := _collect_key_matches(name)):
        return None
    language, words = name.language, name.words
    last_word_forms = [form.text for form in language.list_base_forms(words[-1])]
    match_types, is_rare_form, is_inflected = map(list, zip(*matches.values(), strict=True))
    return StreetQuery(
        language=language.code,
        normalized_name=" ".join(map(normalize_word, words)),
        street_word=normalize_word(name.street_word),
        street_word_position=name.street_word_position,
        word_count=len(words),
        initials="".join(normalize_word(letter)[:1] for letter in name.initials),
        regnal_number=name.regnal_number,
        title_kinds=sorted(name.title_kinds),
        particle_count=len(name.particles),
        non_name_word_count=name.non_name_word_count,
        word_class=_classify_word(words[0], language) if len(words) == 1 else WordClass.UNKNOWN,
        is_last_word_given_name=any(map(keys.is_given_name, last_word_forms)),
        last_word_spellings=[spelling for form in last_word_forms for spelling in _list_spellings(form)],
        last_word_codes=_list_phonetic_codes(words[-1], language),
        first_word_codes=_list_phonetic_codes(words[0], language) if len(words) > 1 else [],
        second_word_codes=_list_phonetic_codes(words[1], language) if len(words) > 2 else [],
        keys=list(matches),
        match_types=match_types,
        is_rare_form=is_rare_form,
        is_inflected=is_inflected,
    )


def _collect_key_matches(name: ParsedStreetName) -> dict[str, _KeyMatch]:
    """Of several matches with one key, keep the first that is not a rare form."""
    language, words = name.language, name.words
    matches: dict[str, _KeyMatch] = {}
    if name.regnal_number:
        for code in _list_phonetic_codes(words[0], language):
            matches[keys.build_regnal_key(code, name.regnal_number)] = _KeyMatch(MatchType.REGNAL_NUMBER)
    for surname, is_rare_ending in language.list_base_forms(words[-1]):
        is_rare = is_rare_ending and not name.is_plural
        for key, match_type in _iter_surname_keys(name, surname):
            if key not in matches or (matches[key].is_rare_form and not is_rare):
                matches[key] = _KeyMatch(match_type, is_rare, surname != words[-1])
    if len(words) > 2:
        for second_code in _list_phonetic_codes(words[1], language):
            for first_code in _list_phonetic_codes(words[0], language):
                matches.setdefault(
                    keys.build_full_name_key(first_code, second_code), _KeyMatch(MatchType.LEADING_WORDS)
                )
    return matches


def _iter_surname_keys(name: ParsedStreetName, surname: str) -> Iterator[tuple[str, MatchType]]:
    """Yield the keys for `surname`, which is one base form of the last word of `name`."""
    given_names, surname_code = name.words[:-1], compute_phonetic_code(surname)
    if name.initials:
        yield keys.build_initial_key(name.initials, surname_code), MatchType.INITIAL
    for given_name in given_names[:_MAX_GIVEN_NAMES]:
        for code in _list_phonetic_codes(given_name, name.language):
            yield keys.build_full_name_key(code, surname_code), MatchType.FULL_NAME
            yield keys.build_full_name_key(code, keys.compute_english_code(surname)), MatchType.FULL_NAME
    match_type = MatchType.LAST_WORD if given_names else MatchType.SINGLE_WORD
    yield from ((spelling, match_type) for spelling in _list_spellings(surname))
    yield keys.build_phonetic_key(surname), match_type
    if len(given_names) == 1:
        yield keys.build_phonetic_key(given_names[0] + surname), MatchType.CONCATENATED
    if not given_names:
        yield keys.build_mononym_key(surname, is_ruler=False), MatchType.MONONYM
        if TitleKind.SAINT not in name.title_kinds:
            yield keys.build_mononym_key(surname, is_ruler=True), MatchType.MONONYM
        if name.particles:
            yield keys.build_phonetic_key("".join(name.particles[-2:]) + surname), MatchType.CONCATENATED


def _list_spellings(surname: str) -> list[str]:
    spelling = normalize_word(surname)
    return list(dict.fromkeys([spelling, anglicize_spelling(spelling)]))


def _list_phonetic_codes(word: str, language: Language) -> list[str]:
    """Return the distinct codes of `word`, of its common base forms, and of their English forms."""
    forms = [word, *(form.text for form in language.list_base_forms(word) if not form.is_rare)]
    encoders = compute_phonetic_code, keys.compute_english_code
    return list(dict.fromkeys(encode(form) for form in forms for encode in encoders))


def _classify_word(word: str, language: Language) -> WordClass:
    if word in language.street_nouns:
        return WordClass.TOPONYMIC
    lemmas = _load_lemmas(language.code) if language.uses_dictionary else {}
    lemma = lemmas.get(word) or lemmas.get(word.capitalize())
    if lemma is None:
        return WordClass.UNKNOWN
    # Where all nouns are capitalized, only an inflected one (Linden, Birken) can be distinguished from a name.
    is_common = lemma.islower() or (language.capitalizes_nouns and lemma.lower() != word)
    return WordClass.COMMON_WORD if is_common else WordClass.PROPER_NOUN


@cache
def _load_lemmas(language_code: str) -> Mapping[str, str]:
    try:
        return StreamDictionaryFactory().get_dictionary(language_code)
    except ValueError:
        return {}
