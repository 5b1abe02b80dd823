"""Reading a file's bytes, and decoding them as text."""

import codecs
import gzip
import io
import re
import unicodedata
import zlib
from pathlib import Path

lazy import charset_normalizer

from osmq.errors import OsmqError

MAX_BYTES = 512 * 2**20  # After decompression.
UTF_8 = "utf-8"

_UNICODE_ENCODINGS = ("ascii", "utf_8", "utf_16", "utf_32")
# The code pages in which Excel saves CSV on Windows.
_CODE_PAGES = (*(f"cp{number}" for number in range(1250, 1258)), "cp874", "cp932", "cp949", "cp950", "gb18030")
_CONFUSABLE_CODE_PAGES = {"cp1252", "cp1254", "cp1257"}  # A best score is no evidence for these.
_SAMPLE_CHUNK_COUNT = 200
_MAX_CHAOS_DIFFERENCE = 0.01  # Candidates within this distance of charset-normalizer's best score are tied.
_WESTERN_ALPHABETS = ("àâæçéèêëîïôœùûü", "äöüßé", "áéíñóúü", "áàâãçéêíóôõú", "àçèéìíïòóùúü", "åäöæøé", "áæðéíóöúýþ")
_MIN_ALPHABET_FRACTION = 0.9
_MAX_INVALID_UTF_8_FRACTION = 0.25
_MAX_STRAY_BYTE_FRACTION = 0.003
_NON_ASCII_LETTER = re.compile(r"[^\W\x00-\x7fªº²µ¼½¾]")


def read_bytes(source: Path | bytes, name: str) -> bytes:
    """Return the content of `source`, decompressed if it is gzipped. `name` is used in error messages."""
    try:
        with source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as file:
            data = file.read(MAX_BYTES + 1)
        if data.startswith(b"\x1f\x8b"):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise OsmqError(f"cannot read {name}: {getattr(error, 'strerror', None) or error}.") from error
    check_byte_count(len(data), name)
    return data


def check_byte_count(byte_count: int, name: str) -> None:
    if byte_count > MAX_BYTES:
        raise OsmqError(f"{name} holds more than {MAX_BYTES // 2**20} MB. Split it into smaller files.")


def normalize_text(text: str) -> str:
    """Return `text` in NFC and without NUL characters, which PostgreSQL rejects."""
    return unicodedata.normalize("NFC", text.replace("\0", ""))


def decode_text(data: bytes, name: str, encoding: str | None = None) -> tuple[str, str]:
    """Return the normalized text of `data` and the codec's name. Without `encoding`, the codec is detected."""
    errors = "strict" if encoding else "replace"
    encoding = encoding or _detect_encoding(data, name)
    try:
        text = data.decode(encoding, errors)
    except UnicodeError as error:
        raise OsmqError(f"{name} is not valid {encoding} ({error}). Name its encoding with --encoding.") from error
    return normalize_text(text.removeprefix("\ufeff")), codecs.lookup(encoding).name.removesuffix("-sig")


def describe_encoding(name: str, encoding: str) -> list[str]:
    """Return the summary line that names a file's `encoding`, or no line for UTF-8."""
    return [] if encoding == UTF_8 else [f"Read {name} as {encoding}."]


def _detect_encoding(data: bytes, name: str) -> str:
    """Return the encoding of `data`, or raise OsmqError if several are equally plausible.

    charset-normalizer separates scripts well, but scores the Latin code pages almost equally. Among tied
    candidates, Windows-1252 is therefore accepted only if the result is spelled like a Western European language,
    or is ASCII but for a few stray bytes.
    """
    matches = charset_normalizer.from_bytes(
        data,
        steps=_SAMPLE_CHUNK_COUNT,
        threshold=100,  # Tables of numbers or of tweets are chaotic in their true encoding too.
        cp_isolation=[*_UNICODE_ENCODINGS, *_CODE_PAGES],
        preemptive_behaviour=False,
    )
    for match in matches:
        if encoding := next((codec for codec in _UNICODE_ENCODINGS if codec in match.could_be_from_charset), None):
            return UTF_8 if encoding == "ascii" else encoding
    if _is_damaged_utf_8(data):
        return UTF_8
    min_chaos = min((match.chaos for match in matches), default=0)
    tied = [match for match in matches if match.chaos <= min_chaos + _MAX_CHAOS_DIFFERENCE]
    if any("cp1252" in match.could_be_from_charset and _is_western_text(str(match)) for match in tied):
        return "cp1252"
    if len(tied) == 1 and _CONFUSABLE_CODE_PAGES.isdisjoint(tied[0].could_be_from_charset):
        return tied[0].encoding
    if _count_non_ascii(data.decode("latin-1")) < _MAX_STRAY_BYTE_FRACTION * len(data):
        return "cp1252"
    candidates = ", ".join(sorted({encoding for match in tied for encoding in match.could_be_from_charset}))
    raise OsmqError(
        f"{name} is not UTF-8, and its encoding cannot be determined (candidates: {candidates or 'none'}). "
        "Save it as UTF-8, or name the encoding with --encoding."
    )


def _is_damaged_utf_8(data: bytes) -> bool:
    """Return whether most non-ASCII sequences of `data` are valid UTF-8, as when only a few characters were cut."""
    text = data.decode(UTF_8, "replace")
    return text.count("\ufffd") <= _MAX_INVALID_UTF_8_FRACTION * _count_non_ascii(text)


def _count_non_ascii(text: str) -> int:
    return len(text) - len(text.encode("ascii", "ignore"))


def _is_western_text(text: str) -> bool:
    letters = "".join(_NON_ASCII_LETTER.findall(text)).lower()
    best_count = max(sum(map(letters.count, alphabet)) for alphabet in _WESTERN_ALPHABETS)
    return best_count >= _MIN_ALPHABET_FRACTION * len(letters)
