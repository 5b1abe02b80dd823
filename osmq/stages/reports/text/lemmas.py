"""The paper's cleaning, concatenation and lemmatization. SQL removes the stop words."""

import re
from collections.abc import Iterable

import simplemma

from osmq.stages.reports.text.corpus import MemoDict, tokenize_text

MIN_MESSAGE_LENGTH = 30
# "may" and "march" are omitted, because they are also verbs.
_UNITS_AND_TIMES = re.compile(
    r"[ckm]?m|kg|km?ph|mph|ft|ml|hrs?|mins?|(kilo|centi|milli)?met(re|er)s?|lit(re|er)s?|[ap]m|rt|"
    r"(mon|tues|wednes|thurs|fri|satur|sun)day|jan(uary)?|feb(ruary)?|apr(il)?|june?|july?|aug(ust)?|"
    r"sept?(ember)?|oct(ober)?|nov(ember)?|dec(ember)?"
)


class Lemmatizer:
    def __init__(self) -> None:
        self._cleaned_chunks = MemoDict(_clean_chunk)
        self._lemmas = MemoDict(lambda chunk: " ".join(map(_lemmatize_word, self._cleaned_chunks[chunk].split())))

    def lemmatize_report(self, title: str, description: str, location: str) -> str | None:
        """Lemmatize `description`, adding `title` and then `location` to reach MIN_MESSAGE_LENGTH; else return None."""
        for fields in ([description], [title, description], [title, description, location]):
            text = " ".join(fields)
            # A prefix usually suffices, and is cheaper to clean.
            samples = text[:100].rpartition(" ")[0], text
            if any(len(_map_chunks(self._cleaned_chunks, sample)) >= MIN_MESSAGE_LENGTH for sample in samples):
                return _map_chunks(self._lemmas, text)
        return None

    def remove_names(self, lemmas: str, names: Iterable[str]) -> str:
        padded_lemmas = f" {lemmas} "
        for phrase in sorted((_map_chunks(self._lemmas, name) for name in names), key=len, reverse=True):
            # Adjacent occurrences share a space, so one pass replaces every second one.
            padded_lemmas = padded_lemmas.replace(f" {phrase} ", " ").replace(f" {phrase} ", " ")
        return padded_lemmas.strip()


def _map_chunks(replacements: MemoDict[str], text: str) -> str:
    return " ".join(filter(None, map(replacements.__getitem__, text.split())))


def _clean_chunk(chunk: str) -> str:
    """Remove numbers, units, times, dates, hashtags, handles and links."""
    words = (token.lower() for token in tokenize_text(chunk) if token[0].isalpha() and not any(map(str.isdigit, token)))
    return " ".join(word.removesuffix("'s") for word in words if not _UNITS_AND_TIMES.fullmatch(word))


def _lemmatize_word(word: str) -> str:
    return simplemma.lemmatize(word, "en").lower()
