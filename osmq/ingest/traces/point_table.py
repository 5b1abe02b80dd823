"""Tracks from a table with one point per row."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from osmq.errors import OsmqError
from osmq.ingest.tabular import (
    LATITUDE_COLUMNS,
    LONGITUDE_COLUMNS,
    MIN_UNIX_SECONDS,
    Table,
    normalize_column_name,
    parse_coordinate_pairs,
    parse_dates,
    parse_numbers,
    read_table,
)
from osmq.ingest.traces.timestamps import SECONDS_PER_DAY, find_time_order, mask_outlier_times
from osmq.ingest.traces.track import ReadOptions, Track

TRACE_COLUMNS = (
    "trace id", "track id", "trip id", "ride id", "activity id", "trajectory id", "traj id", "route id", "journey id",
    "trace", "trip", "ride", "track fid", "track name", "track",
)  # fmt: skip

_FALLBACK_TRACE_COLUMNS = ("id", "device id", "user id", "vehicle id", "bike id", "rider id", "rider", "name")
_TIME_COLUMNS = (
    "timestamp", "datetime", "time", "utc time", "date", "recorded at", "time utc", "utc", "gps time", "epoch",
    "unix time", "ts", "t", "t_s", "time_s", "seconds", "secs", "elapsed time", "seconds elapsed", "elapsed",
)  # fmt: skip
_DATE_COLUMNS = ("date", "utc date", "day")
_ACTIVITY_COLUMNS = ("activity type", "activity", "sport", "transport mode")
# Loggers also use these names for the type of the row (T, W) and for the quality of the fix (2, 3, 3D).
_FALLBACK_ACTIVITY_COLUMNS = ("mode", "type")
_MAX_LOGGER_CODE_LENGTH = 2
_MIN_ROWS_PER_TRACE = 3
_MIN_EXCEL_SERIAL = 20_000
_MAX_EXCEL_SERIAL_STEP = 0.01


def read_table_tracks(data: bytes, name: str, options: ReadOptions) -> list[Track]:
    overrides = options.latitude_column, options.longitude_column, options.time_column, options.trace_column
    expected_columns = [*filter(None, overrides), *LATITUDE_COLUMNS, *LONGITUDE_COLUMNS, *_TIME_COLUMNS, *TRACE_COLUMNS]
    return split_table_into_tracks(read_table(data, expected_columns, name=name, encoding=options.encoding), options)


def split_table_into_tracks(table: Table, options: ReadOptions) -> list[Track]:
    latitude_columns = _find_axis_columns(table, "latitude", LATITUDE_COLUMNS, options.latitude_column, "--lat")
    longitude_columns = _find_axis_columns(table, "longitude", LONGITUDE_COLUMNS, options.longitude_column, "--lon")
    longitudes, latitudes = parse_coordinate_pairs(table, list(zip(longitude_columns, latitude_columns, strict=False)))
    points = np.column_stack([longitudes, latitudes, _parse_times(table, options)])
    activity_types = find_activity_types(table)
    indices_by_label: dict[str, list[int]] = {}
    for index, label in enumerate(_merge_rare_spellings(_find_labels(table, options))):
        indices_by_label.setdefault(label, []).append(index)
    tracks: list[Track] = []
    for label, indices in indices_by_label.items():
        activity = _find_most_common(activity_types[index] for index in indices) if activity_types else ""
        tracks += (Track(rows, label, activity, encoding=table.encoding) for rows in _order_by_time(points[indices]))
    if tracks:
        tracks[0].skipped_row_count = table.skipped_row_count
    return tracks


def find_activity_types(table: Table) -> list[str]:
    """Return the stated activity type of each row, or an empty list if `table` has no such column."""
    return table.find_column(_ACTIVITY_COLUMNS) or [
        cell if len(cell.encode()) > _MAX_LOGGER_CODE_LENGTH else ""
        for cell in table.find_column(_FALLBACK_ACTIVITY_COLUMNS) or ()
    ]


def _find_most_common(cells: Iterable[str]) -> str:
    counts = Counter(filter(None, cells))
    return max(counts, key=counts.__getitem__, default="")


def _find_axis_columns(
    table: Table, description: str, names: tuple[str, ...], override: str | None, option: str
) -> list[list[str]]:
    """Return the columns of one coordinate, in order of preference. Merged tables have several."""
    first_column = table.require_column(description, names, override=override, option=option)
    # Beside a named coordinate, x and y are projected coordinates or sensor axes.
    indices = table.find_column_indices([override] if override else [name for name in names if len(name) > 1])
    return [table.columns[index] for index in indices] or [first_column]


def _order_by_time(points: np.ndarray) -> list[np.ndarray]:
    """Sort `points` by time. If that interleaves several tracks, split them where the time decreases instead."""
    if np.isnan(mask_outlier_times(points[:, 2])).any():
        return [points]
    if np.sum(np.sign(np.diff(points[:, 2]))) < 0:
        points = points[::-1]
    order = find_time_order(points)
    return np.split(points, np.flatnonzero(np.diff(points[:, 2]) < 0) + 1) if order is None else [points[order]]


def _merge_rare_spellings(labels: list[str]) -> list[str]:
    """Replace a rare label such as "Commute." by its common spelling. Frequent labels may differ in case alone."""
    counts = Counter(labels)
    common_spellings = {normalize_column_name(label): label for label, _ in reversed(counts.most_common())}
    replacements = {
        label: common_spellings[normalize_column_name(label)] if count < _MIN_ROWS_PER_TRACE else label
        for label, count in counts.items()
    }
    return [replacements[label] for label in labels]


def _find_labels(table: Table, options: ReadOptions) -> list[str]:
    """Return the trace label of each row. A detected column counts only if its values repeat, unlike row numbers."""
    if options.trace_column:
        return _fill_forward(table.require_column("trace", (), override=options.trace_column, option="--trace"))
    for index in table.find_column_indices([*TRACE_COLUMNS, *_FALLBACK_TRACE_COLUMNS]):
        cells = _fill_forward(table.columns[index])
        if (
            cells
            and _MIN_ROWS_PER_TRACE * len(set(cells)) <= len(cells)
            and not _is_bearing(table.header[index], cells)
        ):
            return cells
    return [""] * len(table)


def _is_bearing(column_name: str, cells: list[str]) -> bool:
    """GPS loggers name the direction of travel "track". Unlike an id, its values recur."""
    change_count = sum(previous != cell for previous, cell in pairwise(cells))
    return bool(re.match(r"track($|[ (])", column_name, re.IGNORECASE)) and change_count > len(set(cells))


def _fill_forward(cells: list[str]) -> list[str]:
    previous = ""
    return [previous := cell or previous for cell in cells]


def _parse_times(table: Table, options: ReadOptions) -> np.ndarray:
    """Return the Unix seconds of each row or, if the table has no dates, seconds from an arbitrary origin."""
    if options.time_column:
        cells = table.require_column("time", (), override=options.time_column, option="--time")
    else:
        cells = table.find_column(_TIME_COLUMNS) or []
    first_cell = next(filter(None, cells), None)
    if first_cell is None:
        return np.full(len(table), np.nan)
    is_undated = False
    if re.match(r"\d{1,2}:", first_cell):
        dates = table.find_column(_DATE_COLUMNS)
        is_undated = dates is None
        dates = _fill_forward(dates) if dates else ["1970-01-01"] * len(cells)
        cells = [time and f"{date} {time}" for date, time in zip(dates, cells, strict=True)]
    elif not np.isnan(parse_numbers([first_cell])[0]) and _is_elapsed_seconds(numbers := parse_numbers(cells)):
        return numbers
    seconds = parse_dates(cells, day_first=options.day_first, name=table.name)
    if np.isnan(seconds).all():
        raise OsmqError(f'{table.name}: "{first_cell[:40]}" is no date or time. Name the column of times with --time.')
    if is_undated:
        # A time of day restarts at midnight.
        seconds[~np.isnan(seconds)] = np.unwrap(seconds[~np.isnan(seconds)], period=SECONDS_PER_DAY)
    return seconds


def _is_elapsed_seconds(numbers: np.ndarray) -> bool:
    """Return whether `numbers` are neither Unix times nor Excel serials, which advance by fractions of a day."""
    numbers = numbers[~np.isnan(numbers)]
    is_excel = (
        numbers.min() > _MIN_EXCEL_SERIAL
        and np.median(np.abs(np.diff(numbers, prepend=numbers[0]))) < _MAX_EXCEL_SERIAL_STEP
    )
    return bool(np.median(numbers) < MIN_UNIX_SECONDS and not is_excel)
