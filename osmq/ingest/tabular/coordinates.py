"""Longitudes and latitudes from columns of text."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from osmq.errors import OsmqError
from osmq.ingest.tabular.numbers import FloatArray, parse_number, parse_numbers
from osmq.ingest.tabular.table import Table

LATITUDE_COLUMNS = ("latitude", "lat", "y", "gps latitude", "position lat", "lat deg", "breitengrad", "latitud")
LONGITUDE_COLUMNS = (
    "longitude", "lon", "lng", "long", "x", "gps longitude", "position long", "lon deg", "längengrad", "longitud",
)  # fmt: skip

_MAX_CELL_LENGTH = 80
_SEXAGESIMAL_DEGREES = re.compile(
    r"([NSEW]?)\s*(-?[\d.]+)\s*[°º]?\s*(?:(?<=[°º\s])([\d.]+)\s*['′’]\s*(?:([\d.]+)\s*(?:\"|”|′′|''))?)?\s*([NSEW]?)"
)
_HEMISPHERE_SUFFIXES = ("ref", "dir", "direction", "hem", "hemi", "hemisphere", "indicator")
_HEADING_NAME = re.compile("head|bear|course|wind|aspect", re.IGNORECASE)
_HEMISPHERE_WORDS = {"lat": ("north", "south"), "lon": ("east", "west")}


def parse_degrees(cells: Sequence[str]) -> FloatArray:
    """Return signed degrees or NaN per cell. Reads 27.5, 27,5, 27.5° S and 27°30'15"S."""
    degrees = parse_numbers([cell.replace(",", ".") for cell in cells])
    for index in np.flatnonzero(np.isnan(degrees)).tolist():
        text = unicodedata.normalize("NFKC", cells[index][:_MAX_CELL_LENGTH].replace("º", "°"))
        if match := _SEXAGESIMAL_DEGREES.fullmatch(text.replace(",", ".").upper()):
            prefix, whole_degrees, minutes, seconds, suffix = match.groups("0")
            magnitude = abs(parse_number(whole_degrees)) + parse_number(minutes) / 60 + parse_number(seconds) / 3600
            is_negative = whole_degrees.startswith("-") or (prefix or suffix) in ("S", "W")
            degrees[index] = -magnitude if is_negative else magnitude
    return degrees


def parse_coordinate_pairs(
    table: Table, column_pairs: Sequence[tuple[list[str], list[str]]]
) -> tuple[FloatArray, FloatArray]:
    """Return the longitude and the latitude of each row of `table`, NaN where it has none.

    `column_pairs` holds (longitude, latitude) columns of `table` in order of preference. Each row uses the first
    pair in which it has both values. A hemisphere column supplies the sign.
    """
    longitudes, latitudes = np.full((2, len(table)), np.nan)
    for longitude_cells, latitude_cells in column_pairs:
        is_missing = np.isnan(longitudes) | np.isnan(latitudes)
        if not is_missing.any():
            break
        pair = _parse_axis(table, longitude_cells, "lon"), _parse_axis(table, latitude_cells, "lat")
        is_filled = is_missing & ~np.isnan(pair[0]) & ~np.isnan(pair[1])
        longitudes[is_filled], latitudes[is_filled] = pair[0][is_filled], pair[1][is_filled]
    return longitudes, latitudes


def _parse_axis(table: Table, cells: list[str], axis: str) -> FloatArray:
    """Parse the column `cells` of the `axis` "lat" or "lon", and apply its hemisphere column, if there is one."""
    degrees = parse_degrees(cells)
    positive, negative = _HEMISPHERE_WORDS[axis]
    valid_values = {"", positive, positive[0], negative, negative[0]}
    column_index = next(index for index, column in enumerate(table.columns) if column is cells)
    names = [positive[0] + negative[0], positive + negative, f"{positive[0]}{negative[0]} indicator"]
    names += [prefix + suffix for prefix in (table.header[column_index], axis) for suffix in _HEMISPHERE_SUFFIXES]
    named_indices = table.find_column_indices(names)
    # As in NMEA sentences, the column after the coordinate may hold its hemisphere under any name.
    for index in [*range(column_index + 1, len(table.columns))[:1], *named_indices]:
        hemispheres = table.columns[index]
        is_named = index in named_indices
        first_value = next(filter(None, hemispheres), None)
        if not first_value or not (is_named or first_value.casefold() in valid_values):
            continue
        values = {value.casefold() for value in set(hemispheres)}
        if values <= valid_values and (is_named or not _HEADING_NAME.search(table.header[index])):
            is_negative = np.array([value[:1].casefold() == negative[0] for value in hemispheres])
            return np.where(is_negative, -np.abs(degrees), degrees)
        if is_named and values & valid_values - {""}:
            raise OsmqError(
                f'{table.name}: the column {table.header[index]} holds "{min(values - valid_values)[:20]}", '
                f"which is neither {positive} nor {negative}. Correct it, or use signed degrees."
            )
    return degrees
