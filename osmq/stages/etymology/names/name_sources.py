"""Collects the parsed names under which a street's namesakes are looked up: from its name, and from its other tags."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from osmq.stages.etymology.names.languages import BaseForm, Language, load_languages
from osmq.stages.etymology.names.normalization import compute_phonetic_code, remove_parentheses
from osmq.stages.etymology.names.street_names import ParsedStreetName, parse_street_name, split_namesakes

_ETYMOLOGY_KEY = "name:etymology"
_WIKIPEDIA_KEY = "name:etymology:wikipedia"
_MAX_STATED_NAMESAKES = 8

# The text and the language code of each variant of a name.
type NameVariants = Sequence[tuple[str, str]]


class SourcedName(NamedTuple):
    name: ParsedStreetName
    source_key: str
    # 0 for the whole value of `source_key`, else the position of one of its `part_count` namesakes. The only part of
    # a family's name is its surname.
    part_index: int = 0
    part_count: int = 0


def list_sourced_names(variants: NameVariants, name_tags: Mapping[str, str]) -> list[SourcedName]:
    """`variants` are those of the tag name. A tag that states the namesake replaces them, as it is more specific."""
    if not variants:
        return []
    languages = load_languages()
    if stated_names := list(_iter_stated_names(name_tags, languages[variants[0][1]])):
        return stated_names
    names = []
    for text, code in variants:
        name = parse_street_name(text, languages[code])
        parts = split_namesakes(text, name)
        names += [SourcedName(part, "name", index, len(parts)) for index, part in enumerate([name, *parts])]
        if name.language.surname_may_lead and len(name.words) == 2:
            names.append(SourcedName(replace(name, words=name.words[::-1]), "name"))
    return names + list(_iter_other_names(name_tags, names[0].name))


def _iter_stated_names(name_tags: Mapping[str, str], street_language: Language) -> Iterator[SourcedName]:
    for key in (_WIKIPEDIA_KEY, _ETYMOLOGY_KEY):
        names = []
        for value in remove_parentheses(name_tags.get(key, "")).split(";")[:_MAX_STATED_NAMESAKES]:
            code, _, title = value.partition(":") if key == _WIKIPEDIA_KEY else ("", "", value)
            language = _remove_inflections(load_languages().get(code.strip(), street_language))
            # Russian Wikipedia inverts names: "Горький, Максим". Elsewhere a description or a title follows the comma.
            text, _, remainder = title.partition("#")[0].partition(",")
            if key == _WIKIPEDIA_KEY and language.surname_may_lead:
                text = f"{remainder} {text}"
            name = parse_street_name(text, language)
            names += split_namesakes(text, name) or [name] * bool(name.words)
        # A surname in name:etymology says no more than the street's name.
        if key == _WIKIPEDIA_KEY or any(len(name.words) > 1 or name.regnal_number for name in names):
            part_count = len(names) if len(names) > 1 else 0
            yield from (SourcedName(name, key, min(i, part_count), part_count) for i, name in enumerate(names, 1))


def _iter_other_names(name_tags: Mapping[str, str], main_name: ParsedStreetName) -> Iterator[SourcedName]:
    """Yield the translations and the official name that say more than `main_name`.

    In Latin script, those are the ones that add a word. Any other is the same name, or a translated common noun.
    """
    main_codes = _collect_word_codes(main_name)
    is_latin = main_name.language.script == "latin" and all(code.isascii() for code in main_codes)
    for key, text in sorted(name_tags.items()):
        language = main_name.language if key == "official_name" else load_languages().get(key.removeprefix("name:"))
        if language:
            name = parse_street_name(text, language)
            if not is_latin or (len(name.words) > len(main_name.words) and main_codes & _collect_word_codes(name)):
                yield SourcedName(name, key)


def _collect_word_codes(name: ParsedStreetName) -> set[str]:
    forms = (form.text for word in name.words for form in name.language.list_base_forms(word))
    return set(map(compute_phonetic_code, [*name.words, *forms]))


@cache
def _remove_inflections(language: Language) -> Language:
    """Return the rules of `language` for a person's own name, which has no street word and no case ending."""
    return replace(language, prefixes=frozenset(), suffixes=frozenset(), base_endings={"": [BaseForm("", False)]})
