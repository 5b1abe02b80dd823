"""Finds each report's position, in whichever coordinate columns its row fills."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import product

import numpy as np

from osmq.ingest import tabular
from osmq.ingest.tabular import FloatArray, Table

LATITUDE_COLUMNS = (*tabular.LATITUDE_COLUMNS, "location latitude")
LONGITUDE_COLUMNS = (*tabular.LONGITUDE_COLUMNS, "location longitude")
# ODK and Kobo write a geopoint as latitude, longitude, altitude and accuracy.
GEOPOINT = re.compile(r"(-?\d+(?:\.\d+)?) (-?\d+(?:\.\d+)?) -?[\d.]+(?: [\d.]+)?")

_POINT_COLUMNS = (
    "coordinates", "point", "geometry", "geom", "wkt", "gps", "geopoint", "geolocation", "lat lon", "lat long",
    "lat lng", "location",
)  # fmt: skip
_PAIR = re.compile(r"(POINT ?)?[(\[]? ?(-?\d+\.\d+)(?:[,;] ?| )(-?\d+\.\d+) ?[)\]]?", re.IGNORECASE)
_PREFIXED_COLUMN = re.compile(r"(.+[._ /:-])(?:(lat|latitude)|lon|lng|long|longitude)", re.IGNORECASE)


def parse_points(table: Table, lon_column: str | None, lat_column: str | None) -> tuple[FloatArray, FloatArray, int]:
    """Return the longitudes, the latitudes (NaN if absent) and the count of rows whose coordinates are all invalid."""
    longitudes, latitudes = np.full((2, len(table)), np.nan)
    has_cells = np.zeros(len(table), dtype=bool)
    for x, y, is_filled in _iter_point_columns(table, lon_column, lat_column):
        is_used = np.isnan(longitudes) & (abs(x) <= 180) & (abs(y) <= 90) & ((x != 0) | (y != 0))
        longitudes[is_used], latitudes[is_used] = x[is_used], y[is_used]
        has_cells |= is_filled
        if not np.isnan(longitudes).any():
            break
    return longitudes, latitudes, int((has_cells & np.isnan(longitudes)).sum())


def _iter_point_columns(
    table: Table, lon_column: str | None, lat_column: str | None
) -> Iterator[tuple[np.ndarray, ...]]:
    """Yield the longitudes, the latitudes and the mask of nonempty rows of each source, in order of preference."""
    for lon_index, lat_index in _pair_columns(table, lon_column, lat_column):
        cells = table.columns[lon_index], table.columns[lat_index]
        yield *tabular.parse_coordinate_pairs(table, [cells]), np.array(list(map(any, zip(*cells, strict=True))))
    geopoint_indices = [index for index, cells in enumerate(table.columns) if _is_geopoint_column(cells)]
    for index in dict.fromkeys(table.find_column_indices(_POINT_COLUMNS) + geopoint_indices):
        x, y = np.array(list(map(_parse_point, table.columns[index]))).T
        yield x, y, ~np.isnan(x)


def _pair_columns(table: Table, lon_column: str | None, lat_column: str | None) -> list[tuple[int, int]]:
    """Return the indices of the longitude and latitude columns that belong together."""
    lon_indices = table.find_column_indices([lon_column] if lon_column else LONGITUDE_COLUMNS)
    lat_indices = table.find_column_indices([lat_column] if lat_column else LATITUDE_COLUMNS)
    for column, indices, option in ((lon_column, lon_indices, "--lon"), (lat_column, lat_indices, "--lat")):
        if column and not indices:
            raise table.build_missing_error(f'column "{column}"', option)
    groups: dict[str, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []), {"": (lon_indices, lat_indices)})
    for index, name in enumerate(table.header):
        if (match := _PREFIXED_COLUMN.fullmatch(name)) and index not in lon_indices + lat_indices:
            groups[match[1].casefold()][bool(match[2])].append(index)
    pairs = [pair for group in groups.values() for pair in _pair_indices(*group)]
    if lon_column and lat_column:
        return _pair_indices(lon_indices, lat_indices)
    # Columns without a partner of the same prefix, such as "lat" and "site lon", are paired with each other.
    unpaired_lon = [index for lon, lat in groups.values() if not lat for index in lon if any(table.columns[index])]
    unpaired_lat = [index for lon, lat in groups.values() if not lon for index in lat if any(table.columns[index])]
    if not pairs and bool(unpaired_lon) != bool(unpaired_lat):
        raise table.build_missing_error(
            *(("latitude column", "--lat") if unpaired_lon else ("longitude column", "--lon"))
        )
    return pairs + _pair_indices(unpaired_lon, unpaired_lat)


def _pair_indices(lon_indices: list[int], lat_indices: list[int]) -> list[tuple[int, int]]:
    """Pair equally many columns from left to right, and otherwise in all combinations. Keep the order of preference."""
    if len(lon_indices) != len(lat_indices):
        return list(product(lon_indices, lat_indices))
    partners = dict(zip(sorted(lat_indices), sorted(lon_indices), strict=True))
    return [(partners[index], index) for index in lat_indices]


def _is_geopoint_column(cells: list[str]) -> bool:
    match = GEOPOINT.fullmatch(next(filter(None, cells), "")[:100])
    return bool(match and "." in match[1] and "." in match[2])


def _parse_point(cell: str) -> tuple[float, float]:
    """Return the longitude and the latitude. WKT and GeoJSON put the longitude first, and other notations last."""
    if match := GEOPOINT.fullmatch(cell[:100]):
        return float(match[2]), float(match[1])
    if match := _PAIR.fullmatch(cell[:100]):
        first, second = float(match[2]), float(match[3])
        return (first, second) if match[1] or cell[0] == "[" else (second, first)
    return np.nan, np.nan
