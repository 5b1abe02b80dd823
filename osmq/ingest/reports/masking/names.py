"""Masks the reporter's own name, and names that a cue or an adjacent contact indicates."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

lazy import simplemma

from osmq.ingest.reports.masking import cues
from osmq.ingest.reports.masking.contacts import replace_spans
from osmq.ingest.reports.masking.cues import LETTER, fold_text

type Span = tuple[int, int]

NAME = "[NAME]"

_MAX_NAME_WORDS = 4
_MAX_NAME_LENGTH = 60
_WORD = re.compile(rf"(?<!\[){LETTER}++(?:['’-]{LETTER}++)*")
_NEXT_WORD = re.compile(rf"(?:(?<=\b\w)\. ?| )?({_WORD.pattern})")
# The lookahead also yields "neill" and "arc" from O'Neill and d'Arc.
_NAME_PART = re.compile(rf"(?<![\[\w])(?<!{LETTER})(?=((?:\w')?{LETTER}+))")
_LETTER = re.compile(LETTER)
_CONTACT = re.compile(r"\[(?:PHONE|EMAIL)\][ ,(/-]{1,3}")
_CONTACT_AHEAD = re.compile(r"(?: \w{1,5})?[ :,(#–-]{0,4}\[(?:PHONE|EMAIL)\]")
# This matches reversed text, which is faster than a search for a match that ends at the cue.
_WORDS_BEHIND = re.compile(rf"[ :,(#–-]{{0,4}}(?i:ta |no )?+({_WORD.pattern}(?: {_WORD.pattern}){{0,3}})(?!\d)")
_UNSPACED_SCRIPT = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff\uac00-\ud7af]")
_ABJAD_SCRIPT = re.compile("[\u0590-\u06ff]")
_INFLECTED_ENDING = re.compile("[аяиеоь]+$|(?<=[ηαοε])σ$")


def mask_names(texts: list[str], reporter_names: Iterable[str]) -> list[str]:
    """Mask the `texts` of one report. A name that a cue identifies in one text is masked in all of them."""
    name_parts = {part for name in reporter_names for part in _split_name(name)}
    folded_texts, span_lists = list(map(fold_text, texts)), []
    for text, folded_text in zip(texts, folded_texts, strict=True):
        matches = list(_iter_cued_names(text, folded_text)) if text else []
        span_lists.append([span for span, _ in matches])
        cued_names = (text[slice(*span)] for span, is_certain in matches if is_certain)
        name_parts.update(part for name in cued_names for part in _split_name(name) if _is_distinctive(part))
    for text, folded_text, spans in zip(texts, folded_texts, span_lists, strict=True):
        spans += (span for part in name_parts for span in _iter_occurrences(part, text, folded_text))
    return [replace_spans(text, spans, NAME) if spans else text for text, spans in zip(texts, span_lists, strict=True)]


def _split_name(name: str) -> Iterator[str]:
    """Yield the folded parts of `name` that can occur on their own."""
    for part in _NAME_PART.findall(fold_text(name)):
        if _UNSPACED_SCRIPT.match(part):
            # A Chinese, Japanese or Korean name is written as one word, with a surname of one or two characters.
            yield from (part, part[:2], part[1:], part[2:])[: 4 if 3 < len(part) < 6 else 3 if len(part) == 3 else 1]
        elif len(part) > 1:
            yield part


def _is_distinctive(part: str) -> bool:
    return not part.isascii() or (len(part) > 2 and part not in cues.PARTICLES and not _is_common_word(part))


def _iter_occurrences(part: str, text: str, folded_text: str) -> Iterator[Span]:
    """Yield the spans of a name part, with the affixes that its script allows.

    This uses str.find, because compiling a pattern per reporter would take longer than the rest of the load.
    """
    is_latin = part[0] < "\u0250"
    is_unspaced = not is_latin and bool(_UNSPACED_SCRIPT.match(part))
    stem = part if is_latin or len(part) < 4 else _INFLECTED_ENDING.sub("", part) or part
    max_prefix_length = 2 if not is_latin and _ABJAD_SCRIPT.match(part) else 0
    max_suffix_length = (2 if len(part) > 4 else 0) if is_latin else 4 if len(part) > 2 else 0
    start = -1
    while (start := folded_text.find(stem, start + 1)) >= 0:
        end = start + len(stem)
        prefix_length = _count_letters(folded_text[max(start - 3, 0) : start][::-1])
        suffix_length = _count_letters(folded_text[end : end + 5])
        if is_unspaced:
            yield start, end
        elif (
            prefix_length <= max_prefix_length and suffix_length <= max_suffix_length and text[start - 1 : start] != "["
        ):
            yield start, end + suffix_length


def _count_letters(text: str) -> int:
    """Return the number of leading letters that can belong to a word in a script with spaces."""
    is_boundary = (not _LETTER.match(character) or _UNSPACED_SCRIPT.match(character) for character in text)
    return next((index for index, boundary in enumerate(is_boundary) if boundary), len(text))


def _iter_cued_names(text: str, folded_text: str) -> Iterator[tuple[Span, bool]]:
    """Yield the span of each cued name, and whether it is certain enough to be masked elsewhere too."""
    padded_text, position = f" {folded_text}", 0
    while cue := cues.PREFIX_CUE.search(padded_text, position):
        position = cue.end() - 1  # The cue's last separator can precede another cue.
        words = _read_words(text, position)
        strength = cues.CUE_STRENGTHS[cue[1]]
        is_strong = strength == cues.CueStrength.STRONG
        if strength == cues.CueStrength.INTRODUCTION:
            word_count = _count_introduced_words(words)
        else:
            word_count = _count_cued_words(text, words, is_strong)
        if word_count:
            yield (words[0].start(1), words[word_count - 1].end()), is_strong or word_count > 1
    if "[" in text or " here" in folded_text or " speaking" in folded_text or not text.isascii():
        for cue in cues.SUFFIX_CUE.finditer(folded_text):
            if span := _find_preceding_name(text, cue):
                yield span, False
        for contact in _CONTACT.finditer(text):
            words = _read_words(text, contact.end())
            if (word_count := _count_capitalized_words(words) or _count_uncommon_words(words)) > 1:
                yield (words[0].start(1), words[word_count - 1].end()), False
    if not text.isascii():
        yield from ((match.span(match.lastindex or 0), True) for match in cues.UNSPACED_NAME.finditer(text))


def _read_words(text: str, position: int) -> list[re.Match[str]]:
    """Return the words from `position` up to punctuation or a stop word. A leading title is skipped."""
    words: list[re.Match[str]] = []
    max_position = position + _MAX_NAME_LENGTH
    while len(words) < _MAX_NAME_WORDS and position < max_position and (word := _NEXT_WORD.match(text, position)):
        key, position = fold_text(word[1]), word.end()
        if not words and key in cues.TITLES:
            position += text.startswith(".", position)
        elif key in cues.STOP_WORDS and not (words and key in cues.PARTICLES):
            break
        else:
            words.append(word)
    while words and fold_text(words[-1][1]) in cues.PARTICLES and not _is_capitalized(words[-1][1]):
        words.pop()
    return words


def _count_cued_words(text: str, words: list[re.Match[str]], is_strong: bool) -> int:
    """Return how many of the `words` after a cue are a name."""
    if (word_count := _count_capitalized_words(words)) or not words:
        return word_count
    if not _has_case(words[0][1]):
        return 3 if is_strong and len(words) == 3 else min(len(words), 2)
    # The text is in lower or upper case, so the dictionary and the context must decide.
    if (is_strong or len(words) > 1) and len(words) < _MAX_NAME_WORDS and _CONTACT_AHEAD.match(text, words[-1].end()):
        return len(words)
    # One word of a name can be a common word, as in "grace okoth" and "kwame brown".
    later_count = _count_uncommon_words(words[1:])
    if not (is_strong or later_count or _count_uncommon_words(words[:1])):
        return 0
    return 2 if len(words) == 2 else 1 + later_count


def _count_introduced_words(words: list[re.Match[str]]) -> int:
    """Return how many of the `words` after a phrase such as "this is" are a name."""
    if capitalized_count := _count_capitalized_words(words):
        return capitalized_count if any(not _is_common_word(word[1]) for word in words[:capitalized_count]) else 0
    uncommon_count = _count_uncommon_words(words)
    return uncommon_count if uncommon_count > 1 else 0


def _find_preceding_name(text: str, cue: re.Match[str]) -> Span | None:
    if not (run := _WORDS_BEHIND.match(text[max(cue.start() - _MAX_NAME_LENGTH, 0) : cue.start()][::-1])):
        return None
    words: list[re.Match[str]] = []
    for word in reversed(list(_NEXT_WORD.finditer(text, cue.start() - run.end(1), cue.start() - run.start(1)))):
        if fold_text(word[1]) in cues.STOP_WORDS and not (words and fold_text(word[1]) in cues.PARTICLES):
            break
        words.append(word)
    if cue[1]:
        word_count = min(len(words), 2)
    elif not cue[0].startswith("["):
        word_count = _count_introduced_words(words)
    elif not (word_count := _count_capitalized_words(words)) and (uncommon_count := _count_uncommon_words(words)) > 1:
        # A longer run of unknown words is a sentence in another language.
        word_count = uncommon_count if uncommon_count < _MAX_NAME_WORDS else 0
    return (words[word_count - 1].start(1), words[0].end()) if word_count else None


def _count_capitalized_words(words: list[re.Match[str]]) -> int:
    """Return the length of the leading run of capitalized words, with initials and particles inside it."""
    word_count = 0
    for index, word in enumerate(words):
        if _is_capitalized(word[1]) or (word_count and word[1].isupper()):
            word_count = index + 1
        elif len(word[1]) > 1 and word[1] not in cues.PARTICLES:
            break
    return word_count


def _count_uncommon_words(words: list[re.Match[str]]) -> int:
    """Return the length of the leading run of words that have letter case and are not common English words."""
    keys = ["", *(word[1].lower() for word in words)]
    for index, key in enumerate(keys[1:]):
        if not _has_case(key) or (cues.PARTICLES.isdisjoint((keys[index], key)) and _is_common_word(key)):
            return index
    return len(words)


def _is_capitalized(word: str) -> bool:
    return not word.isupper() and (word[0].isupper() or (not word.islower() and "-" in word and _has_case(word)))


def _has_case(word: str) -> bool:
    return word.lower() != word.upper()


@lru_cache(maxsize=100_000)
def _is_common_word(word: str) -> bool:
    """Return whether `word` is in the English dictionary, other than as a proper noun."""
    return simplemma.is_known(word.lower(), "en") and simplemma.lemmatize(word.lower(), "en").islower()
