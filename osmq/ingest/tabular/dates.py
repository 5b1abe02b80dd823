"""Timestamps from columns of text."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, tzinfo

import numpy as np
lazy from dateutil import parser as dateutil_parser

from osmq.errors import OsmqError
from osmq.ingest.tabular.numbers import FloatArray, parse_numbers

MIN_UNIX_SECONDS = 1e8  # March 1973. Smaller numbers are not read as Unix times.
MAX_UNIX_SECONDS = 1e10

_MAX_CELL_LENGTH = 80
_SECONDS_PER_DAY = 86_400
_MIN_EXCEL_SERIAL = 20_000  # 1954
_MAX_EXCEL_SERIAL = 60_000  # 2064
_EPOCH_EXCEL_SERIAL = 25_569
_EPOCH = datetime(1970, 1, 1)
_TIME_OF_DAY = re.compile(
    r"(?:T|\b)(\d{1,2}):(\d\d)(?::(\d\d(?:[.,]\d+)?))?\s*(?:([ap])\.?m\b\.?)?"
    r"\s*(Z\b|UTC|GMT)?\s*(?:([+-])(\d\d?):?(\d\d)?\b)?",
    re.IGNORECASE,
)
_MONTH_NAME = re.compile("jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec", re.IGNORECASE)
_NUMERIC_DATE = re.compile(r"(?:[^\W\d]+[., ]+)?(\d{1,4})\s?([-/.年])\s?(\d{1,2})\s?[-/.月]\s?(\d{1,4})[.日]?")


class AmbiguousDatesError(OsmqError):
    """A column does not show whether the day or the month comes first."""


def parse_dates(
    cells: Sequence[str], *, day_first: bool | None = None, zone: tzinfo = UTC, name: str = "The table"
) -> FloatArray:
    """Return Unix seconds or NaN per cell. A time without a UTC offset is a local time in `zone`.

    Reads ISO 8601, numeric dates in any order, English month names, Excel serials, and Unix times in seconds,
    milliseconds, microseconds or nanoseconds. Raises AmbiguousDatesError if `day_first` is None and the column
    does not determine it. `name` is used in that message.
    """
    seconds = np.array([_parse_iso_timestamp(cell, zone) for cell in cells], dtype=np.float64)
    indices = [
        index for index in np.flatnonzero(np.isnan(seconds)).tolist() if 0 < len(cells[index]) <= _MAX_CELL_LENGTH
    ]
    # dateutil is slow, so it gets each distinct date once, without the time of day.
    split_cells = [_split_time_of_day(cells[index]) for index in indices]
    dates = dict.fromkeys(date for date, _, _ in split_cells)
    if day_first is None:
        day_first = _infer_day_first(dates, name)
    midnights = {date: _parse_midnight(date, day_first) for date in dates}

    for index, (date, time_of_day, utc_offset) in zip(indices, split_cells, strict=True):
        local_seconds = midnights[date] + time_of_day
        if not math.isnan(local_seconds):
            seconds[index] = _convert_to_utc(local_seconds, zone) if utc_offset is None else local_seconds - utc_offset
    indices = [index for index in indices if math.isnan(seconds[index])]
    numbers = parse_numbers([cells[index] for index in indices]).tolist()
    seconds[indices] = [_convert_serial_time(number, zone) for number in numbers]
    return seconds


def _parse_iso_timestamp(cell: str, zone: tzinfo) -> float:
    # fromisoformat would read the Unix time 1431101512000 as a date in the year 1431.
    if cell[4:5] != "-" and not (cell[:2] in ("19", "20") and cell[8:9] in ("", "T")):
        return math.nan
    try:
        timestamp = datetime.fromisoformat(cell)
    except ValueError:
        return math.nan
    return timestamp.timestamp() if timestamp.tzinfo else _convert_to_utc((timestamp - _EPOCH).total_seconds(), zone)


def _convert_to_utc(local_seconds: float, zone: tzinfo) -> float:
    if zone is UTC or not 0 <= local_seconds < MAX_UNIX_SECONDS:
        return local_seconds
    return datetime.fromtimestamp(local_seconds, UTC).replace(tzinfo=zone).timestamp()


def _split_time_of_day(cell: str) -> tuple[str, float, float | None]:
    """Return the text of the date, the seconds since midnight, and the UTC offset in seconds if `cell` has one."""
    cell = unicodedata.normalize("NFKC", cell)
    match = _TIME_OF_DAY.search(cell)
    if not match:
        return cell, 0, None
    hours, minutes, seconds, meridiem, utc_marker, offset_sign, offset_hours, offset_minutes = match.groups()
    hour = int(hours) % 12 + 12 * (meridiem in "pP") if meridiem else int(hours)
    time_of_day = hour * 3600 + int(minutes) * 60 + float((seconds or "0").replace(",", "."))
    utc_offset = 0 if utc_marker else None
    if offset_sign:
        utc_offset = int(f"{offset_sign}1") * (int(offset_hours) * 3600 + int(offset_minutes or 0) * 60)
    date = f"{cell[: match.start()]} {cell[match.end() :]}".strip(" ,")
    return date, time_of_day if int(hours) <= 24 and int(minutes) < 60 else math.nan, utc_offset


def _infer_day_first(dates: Iterable[str], name: str) -> bool:
    matches = [match for date in dates if (match := _NUMERIC_DATE.fullmatch(date)) and len(match[1]) <= 2]
    day_first_date = next((match[0] for match in matches if int(match[3]) <= 12 < int(match[1]) <= 31), None)
    month_first_date = next((match[0] for match in matches if int(match[1]) <= 12 < int(match[3]) <= 31), None)
    # No locale writes the month first with full stops.
    ambiguous_date = next((match[0] for match in matches if int(match[1]) != int(match[3]) and match[2] != "."), None)
    if day_first_date and month_first_date:
        problem = f"has dates with the day first ({day_first_date}) and with the month first ({month_first_date})"
    elif ambiguous_date and not day_first_date and not month_first_date:
        problem = f"has dates such as {ambiguous_date}, where the day or the month could come first"
    else:
        return not month_first_date
    raise AmbiguousDatesError(f"{name} {problem}. Say which with --day-first or --month-first.")


def _parse_midnight(date: str, day_first: bool) -> float:
    """Return the local seconds since 1970 at the start of `date`, or NaN unless it has a day, a month and a year."""
    with suppress(ValueError, OverflowError):
        if match := _NUMERIC_DATE.fullmatch(date):
            # dateutil treats dayfirst as a hint, and would swap the fields of a date that contradicts its column.
            first, second, third = int(match[1]), int(match[3]), int(match[4])
            year = third if third > 99 else third + (2000 if third < 70 else 1900)
            month, day = (second, first) if day_first else (first, second)
            midnight = datetime(first, second, third) if len(match[1]) == 4 else datetime(year, month, day)
            return (midnight - _EPOCH).total_seconds()
        if _MONTH_NAME.search(date):
            # A field that `date` lacks is taken from the default, so two defaults reveal it.
            defaults = datetime(2000, 1, 1), datetime(2004, 3, 3)
            midnight, other = (dateutil_parser.parse(date, default=day, ignoretz=True, fuzzy=True) for day in defaults)
            if midnight == other:
                return (midnight - _EPOCH).total_seconds()
    return math.nan


def _convert_serial_time(number: float, zone: tzinfo) -> float:
    """Return the Unix seconds of an Excel serial or of a Unix time. The magnitude of `number` determines its unit."""
    if _MIN_EXCEL_SERIAL <= number < _MAX_EXCEL_SERIAL:
        return _convert_to_utc(round((number - _EPOCH_EXCEL_SERIAL) * _SECONDS_PER_DAY, 3), zone)
    for units_per_second in (1, 1e3, 1e6, 1e9):
        if MIN_UNIX_SECONDS <= number / units_per_second < MAX_UNIX_SECONDS:
            return number / units_per_second
    return math.nan
