"""Reads a gazetteer into one row per name."""

import re
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from osmq.db.database import rows_to_columns
from osmq.errors import OsmqError
from osmq.ingest import tabular

_NAME_COLUMNS = ("name", "place name", "place", "locality", "town", "village", "city")
_TOWN_RADIUS_M = 10_000
# By prefix of the GeoNames feature code.
_RADII_M = {"PCL": 1_000_000, "CON": 1_000_000, "ADM1": 200_000, "RGN": 200_000, "ADM2": 50_000, "ADM3": 20_000}
_MAX_NAME_LENGTH = 200
_NUMBER = rb"-?\d+(?:\.\d+)?"
_GEONAMES_ROW = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:\d+(?:\t[^\t\n]*){3}\t%b\t%b\t[A-Z]?\t|[A-Z]{2}(?:\t[^\t\n]*){8}\t%b\t%b\t)"
    % ((_NUMBER,) * 4)
)


class _Place(NamedTuple):
    names: list[str]
    latitude: str
    longitude: str
    radius_m: int = _TOWN_RADIUS_M


@dataclass
class GazetteerFile:
    columns: dict[str, list]  # Of the table gazetteer.
    place_count: int
    skipped_count: int
    encoding: str


def is_geonames(data: bytes) -> bool:
    return bool(_GEONAMES_ROW.match(data))


def read_archive(path: Path, max_bytes: int) -> bytes:
    """Return up to `max_bytes` of the data file in a GeoNames archive, which also has a readme."""
    try:
        with zipfile.ZipFile(path) as archive:
            names = (name for name in archive.namelist() if name.endswith(".txt") and "readme" not in name.lower())
            with archive.open(next(names, "")) as member:
                return member.read(max_bytes)
    except (KeyError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise OsmqError(f"{path.name} is not a GeoNames archive with a .txt file in it.") from error


def read_gazetteer(path: Path, encoding: str | None = None) -> GazetteerFile:
    source = read_archive(path, tabular.MAX_BYTES + 1) if path.suffix.lower() == ".zip" else path
    data = tabular.read_bytes(source, path.name)
    if is_geonames(data):
        text, encoding = tabular.decode_text(data, path.name, encoding)
        places = [_parse_geonames_row(line) for line in text.replace("\r", "\n").split("\n") if line.strip()]
        row_count = len(places)
    else:
        names = {"name": _NAME_COLUMNS, "latitude": tabular.LATITUDE_COLUMNS, "longitude": tabular.LONGITUDE_COLUMNS}
        table = tabular.read_table(data, sum(names.values(), ()), name=path.name, encoding=encoding)
        columns = (table.require_column(*item) for item in names.items())
        places = [_Place([name], latitude, longitude) for name, latitude, longitude in zip(*columns, strict=True)]
        row_count, encoding = len(table) + table.skipped_row_count, table.encoding
    latitudes = tabular.parse_degrees([place.latitude for place in places]).tolist()
    longitudes = tabular.parse_degrees([place.longitude for place in places]).tolist()
    rows, place_count = [], 0
    for place, latitude, longitude in zip(places, latitudes, longitudes, strict=True):
        valid_names = [name for name in dict.fromkeys(place.names) if 0 < len(name) <= _MAX_NAME_LENGTH]
        if valid_names and abs(latitude) <= 90 and abs(longitude) <= 180:
            place_count += 1
            rows += [(name, longitude, latitude, place.radius_m) for name in valid_names]
    if not rows:
        raise OsmqError(f"{path.name} holds no place with a name and a position in degrees.")
    name_columns = rows_to_columns(["name", "longitude", "latitude", "radius_m"], rows)
    return GazetteerFile(name_columns, place_count, row_count - place_count, encoding)


def _parse_geonames_row(line: str) -> _Place:
    """Parse a row of a GeoNames dump or postal code file. Any other line gives a place without names."""
    cells = [cell.strip() for cell in line.split("\t")]
    if len(cells) >= 15 and cells[0].isdecimal():
        # Short and upper-case alternate names are codes, such as those of airports.
        alternate_names = [name for name in cells[3].split(",") if len(name) > 3 and not name.isupper()]
        feature_code, is_city = cells[7], len(cells[14]) > 5
        radius_m = _RADII_M.get(feature_code[:4]) or _RADII_M.get(feature_code[:3]) or _TOWN_RADIUS_M * (1 + is_city)
        return _Place([cells[1], cells[2], *alternate_names], cells[4], cells[5], radius_m)
    return _Place([cells[2]], cells[9], cells[10]) if len(cells) >= 11 else _Place([], "", "")
