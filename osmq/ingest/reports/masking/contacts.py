"""Masks phone numbers, e-mail addresses, handles, and links that identify a person."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

lazy import phonenumbers

PHONE = "[PHONE]"
EMAIL = "[EMAIL]"
USER = "[USER]"
URL = "[URL]"

_MIN_PHONE_DIGITS = 7
# Chinese, Japanese, Korean and Thai text can adjoin an address without a space.
_UNSPACED = "\u0e00-\u0e7f\u3000-\u9fff\uac00-\ud7af\uff00-\uffef"
_ALPHANUMERIC = rf"[^\W{_UNSPACED}]"
_LOCAL_CHARACTER = rf"(?:{_ALPHANUMERIC}|[.+%'-])"
_DOMAIN_LABEL = rf"(?:{_ALPHANUMERIC}|-)++"
_DOT = r"(?:[.．]| ?[(\[{<]dot[)\]}>] ?| dot | \. )"
_EMAIL = re.compile(
    rf"""(?<!{_LOCAL_CHARACTER})
    {_LOCAL_CHARACTER}++(?:\ dot\ {_LOCAL_CHARACTER}++){{0,3}}
    (?: [@＠] | \ [@＠]\ (?=[a-z]) | [@＠]\ (?=[a-z]) | \ ?[(\[{{<](?:at|@)[)\]}}>]\ ?
      | \ at\ (?=[\w-]++\ dot\ |(?:g|hot|proton)mail|yahoo|outlook|icloud) | (?<=[a-z0-9])_at_ )
    {_DOMAIN_LABEL}(?:{_DOT.replace(" ", r"\ ")}{_DOMAIN_LABEL})+""",
    re.IGNORECASE | re.VERBOSE,
)
_EMAIL_HINTS = (
    "@",
    "＠",
    "at)",
    "at]",
    "at}",
    "at>",
    "_at_",
    " dot ",
    "gmail",
    "hotmail",
    "proton",
    "yahoo",
    "outlook",
    "icloud",
)
_HANDLE = re.compile(rf"[@＠](?<!{_ALPHANUMERIC}.)(?=\d*[^\W\d])\w+(?:\.[a-z0-9_]+)*")
_LINK = re.compile(
    rf"(?<![a-z0-9_.@-])(?:https?://|www\.|(?:[a-z0-9-]++\.)+[a-z]{{2,4}}/)[^\s,<>\"{_UNSPACED}]+", re.IGNORECASE
)
_LINK_HINT = re.compile(r"\.(?:(?<=www\.)|[a-zA-Z]{2,4}/)|://")
_PROFILE_HOST = re.compile(
    r"(?:^|[/.])(?:(?:facebook|fb|instagram|twitter|x|linkedin|tiktok|whatsapp|vk|snapchat)\.com|"
    r"(?:wa|t|m|line|signal|telegram|paypal)\.me)/",
    re.IGNORECASE,
)
_LINK_NUMBER = re.compile(r"(?<!\d)\d(?:[ ().+-]{0,2}\d){6,14}(?!\d)")

_DASHES = "-‐‑‒–—―−－ー"
# Zero-width and direction marks, and the suffix of a keycap emoji.
_INVISIBLE = "\u00ad\u200b-\u200f\u2060\ufe0f\u20e3\ufeff"
_SEPARATOR = (
    rf"(?:\ ?[{_DASHES}/／·•・_*~|]{{1,2}}\ ?|[.．]|\ \.\ |\ ?[(（]\ ?|[)）][\ {_DASHES}.]?|[\ {_INVISIBLE}]{{1,3}})"
)
# Links, dates and coordinates are matched too, so that their digits are not taken for a phone number.
_NUMBER = re.compile(
    rf"""(?=[h\d+＋(（])(?:
        https?://[^\s,{_UNSPACED}]+
        | (?:(?:19|20)\d\d([-/.])[01]?\d\1[0-3]?\d | [0-3]?\d([-/.])[0-3]?\d\2(?:19|20)\d\d) (?![-/.]?\d)
        | (?:1[0-8]\d|[1-9]?\d)\.\d{{4,}}(?!\.?\d)
        | (?P<phone>[(（]?[+＋]?\d+(?:{_SEPARATOR}\d+(?!\d|:\d\d(?!\d)))*)
    )""",
    re.VERBOSE,
)
_NUMBER_HINT = re.compile(rf"\d(?:[{_DASHES} ()（）.．/／·•・_*~|{_INVISIBLE}]{{0,4}}\d){{4}}")
_PHONE_CUE = re.compile(
    r"\b(?:call|ring|tel|ph|phone|mobile|cell|whatsapp|sms)\b\W{0,3}(?:\w\w\W){0,2}$", re.IGNORECASE
)
_ROUND_RANGE = re.compile(r"[1-9]\d{0,3}00 ?[-–] ?[1-9]\d{0,3}00")


def mask_contacts(text: str) -> str:
    if _LINK_HINT.search(text):
        text = _LINK.sub(_mask_link, text)
    if any(map(text.lower().__contains__, _EMAIL_HINTS)):
        text = _HANDLE.sub(USER, _EMAIL.sub(EMAIL, text))
    if _NUMBER_HINT.search(text):
        lines = text.split("\n")
        text = "\n".join([replace_spans(line, _iter_phone_spans(line), PHONE) for line in lines])
    return text


def replace_spans(text: str, spans: Iterable[tuple[int, int]], placeholder: str) -> str:
    """Replace each run of overlapping `spans` with one `placeholder`."""
    pieces, previous_end = [], 0
    for start, end in sorted(spans):
        if start >= previous_end:
            pieces += [text[previous_end:start], placeholder]
        previous_end = max(previous_end, end)
    return "".join(pieces) + text[previous_end:]


def _mask_link(match: re.Match[str]) -> str:
    """Replace a link that is a profile or may contain a contact, and keep a placeholder for a certain contact."""
    link = unquote(unquote(match[0]))
    if _EMAIL.search(link):
        return f"{URL} {EMAIL}"
    numbers = _LINK_NUMBER.findall(link)
    if numbers and re.search(r"(?i)(?:tel|phone|mobile|msisdn)[=:/]|wa\.me/", link):
        return f"{URL} {PHONE}"
    return URL if numbers or "@" in link or _PROFILE_HOST.search(link) else match[0]


def _iter_phone_spans(line: str) -> Iterator[tuple[int, int]]:
    """Yield the spans of phone numbers.

    phonenumbers finds international numbers, with their extensions. It needs a region for national numbers, and
    rejects mistyped ones, so every other long sequence of digits is masked unless it has a known other meaning.
    """
    if not _NUMBER_HINT.search(line):
        return
    if "+" in line or "＋" in line:
        matches = phonenumbers.PhoneNumberMatcher(line, None, phonenumbers.Leniency.POSSIBLE)
        yield from ((match.start, match.end) for match in matches)
    for match in _NUMBER.finditer(line):
        if (number := match["phone"]) and len(number) >= 5:
            follows_cue = bool(_PHONE_CUE.search(line, max(match.start() - 20, 0), match.start()))
            if _is_phone_number(number, follows_cue):
                has_unclosed_bracket = number[0] in "(（" and not re.search("[)）]", number)
                yield match.start() + has_unclosed_bracket, match.end()


def _is_phone_number(number: str, follows_cue: bool) -> bool:
    groups = re.findall(r"\d+", number)
    digit_count = sum(map(len, groups))
    if follows_cue or digit_count < _MIN_PHONE_DIGITS:
        return follows_cue and digit_count >= 5
    if sum(len(group) == 1 for group in groups) > 2 and max(map(len, groups)) < 4:
        # An ascending sequence of small numbers is a list, such as one of wards.
        values = list(map(int, groups))
        return digit_count >= 8 and values != sorted(set(values))
    return not _ROUND_RANGE.fullmatch(number)
