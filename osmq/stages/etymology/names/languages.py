"""Loads the street words, titles and inflections in data/languages/. docs/etymology.md lists the keys."""

import tomllib
from dataclasses import dataclass
from enum import StrEnum, auto
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from osmq.stages.etymology.names.normalization import compute_phonetic_code, remove_diacritics
from osmq.stages.etymology.names.transliteration import Replacer, build_replacer, parse_replacements

_LANGUAGE_DIRECTORY = Path(__file__).parents[1] / "data" / "languages"
# These remain part of a name in any language: Van-Gogh-Straße.
_INTERNATIONAL_PARTICLES = frozenset({"van", "von", "de", "da", "di", "du", "la", "le", "t"})
_MAX_ENDING_LENGTH = 5


class TitleKind(StrEnum):
    SAINT = auto()
    RULER = auto()
    NOBLE = auto()
    CHURCH = auto()
    MILITARY = auto()
    LEARNED = auto()
    OFFICE = auto()
    FAMILY = auto()
    EPITHET = auto()


class BaseForm(NamedTuple):
    text: str
    # Whether street names rarely inflect a person's name in this way.
    is_rare: bool


@dataclass(frozen=True, eq=False)
class Language:
    code: str
    script: str
    surname_may_lead: bool
    forms_compounds: bool
    capitalizes_nouns: bool
    has_trailing_titles: bool
    uses_dictionary: bool
    prefixes: frozenset[str]
    suffixes: frozenset[str]
    function_words: frozenset[str]
    conjunctions: frozenset[str]
    particles: frozenset[str]
    street_nouns: frozenset[str]
    place_adjective_endings: tuple[str, ...]
    detection_hints: tuple[str, ...]
    title_kinds: dict[str, TitleKind]
    english_given_names: dict[str, str]
    # For each ending in a street's name, the endings of the person's name.
    base_endings: dict[str, list[BaseForm]]
    # Replaces the letters that this language transliterates differently from the rest of its script.
    replace_letters: Replacer | None

    def find_compound_suffix(self, word: str) -> str:
        """Return the longest street word that ends `word` after at least two letters, or ""."""
        if self.forms_compounds:
            for start in range(2, len(word) - 1):
                if word[start:] in self.suffixes:
                    return word[start:]
        return ""

    def list_base_forms(self, word: str) -> list[BaseForm]:
        """Return the names of which `word` may be an inflected form."""
        forms = [
            BaseForm(word[:stem_length] + ending, is_rare)
            for stem_length in range(len(word), max(len(word) - _MAX_ENDING_LENGTH - 1, 1), -1)
            for ending, is_rare in self.base_endings.get(word[stem_length:], ())
        ]
        if self.replace_letters:
            # Greek accents move with the case. In Cyrillic, the marks of й and ї distinguish letters.
            texts = [remove_diacritics(form.text) if self.script == "greek" else form.text for form in forms]
            forms += [form._replace(text=self.replace_letters(text)) for form, text in zip(forms, texts, strict=True)]
        return forms


@cache
def load_languages() -> dict[str, Language]:
    paths = sorted(_LANGUAGE_DIRECTORY.glob("*.toml"))
    return {path.stem: _parse_language(path.stem, tomllib.loads(path.read_text("utf-8"))) for path in paths}


@cache
def load_english_given_name_codes() -> dict[str, str]:
    """Map the phonetic code of each listed given name to that of its English form, which Wikidata's labels prefer."""
    codes = {
        compute_phonetic_code(local_name): compute_phonetic_code(english_name)
        for language in load_languages().values()
        for local_name, english_name in language.english_given_names.items()
    }
    return codes | {code: code for code in codes.values()}


def _parse_language(code: str, document: dict[str, Any]) -> Language:
    def get_words(key: str) -> frozenset[str]:
        return frozenset(document.get(key, "").split())

    def invert_table(key: str) -> dict[str, str]:
        return {word: name for name, words in document.get(key, {}).items() for word in words.split()}

    base_endings: dict[str, list[BaseForm]] = {}
    for key in ("endings", "rare_endings"):
        for rule in document.get(key, "").split():
            street_ending, person_ending = rule.split(">")
            base_endings.setdefault(street_ending, []).append(BaseForm(person_ending, key == "rare_endings"))
    return Language(
        code=code,
        script=document.get("script", "latin"),
        surname_may_lead=document.get("surname_may_lead", False),
        forms_compounds=document.get("glued", False),
        capitalizes_nouns=document.get("nouns_are_capitalised", False),
        has_trailing_titles=document.get("titles_follow", False),
        uses_dictionary=document.get("uses_dictionary", True),
        prefixes=get_words("prefixes"),
        suffixes=get_words("suffixes"),
        function_words=get_words("links"),
        conjunctions=get_words("conjunctions"),
        particles=get_words("particles") | (_INTERNATIONAL_PARTICLES - get_words("links")),
        street_nouns=get_words("things"),
        place_adjective_endings=tuple(get_words("place_adjectives")),
        detection_hints=tuple(sorted(get_words("hints"))),
        title_kinds={word: TitleKind(kind) for word, kind in invert_table("titles").items()},
        english_given_names=invert_table("given"),
        base_endings=base_endings,
        replace_letters=build_replacer(parse_replacements(document["letters"])) if "letters" in document else None,
    )
