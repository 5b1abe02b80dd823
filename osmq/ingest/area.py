"""Parses the value of --area: a box, a polygon file, or the name of a boundary."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import psycopg
import shapely
lazy import pyogrio.raw
lazy from pyogrio.errors import DataLayerError, DataSourceError

from osmq.db import Database
from osmq.errors import OsmqError, UsageError
lazy from osmq.ingest.geojson import read_features

_NUMBER = r"[-+]?\d+(?:\.\d*)?(?:[eE][-+]?\d+)?"
_NUMBER_LIST = re.compile(rf"[\s(\[]*{_NUMBER}([\s,;]+{_NUMBER})+[\s)\]]*")
_FILE_SUFFIXES = (".poly", ".geojson", ".json", ".gpkg", ".shp", ".kml", ".zip", ".fgb")


def read_area(db: Database, text: str) -> shapely.MultiPolygon | None:
    """Return the outline of the box or polygon file that `text` specifies, or None if `text` is a name."""
    if _NUMBER_LIST.fullmatch(text):
        return _build_box([float(number) for number in re.findall(_NUMBER, text)])
    path = Path(text).expanduser()
    if path.suffix.lower() not in _FILE_SUFFIXES:
        return None
    if not path.is_file():
        raise OsmqError(f"the area file {text} does not exist.")
    outline = convert_to_multipolygon(_read_polygon_file(db, path))
    if outline.is_empty:
        raise OsmqError(f"{path.name} holds no polygon.")
    if not shapely.box(-180, -90, 180, 90).covers(outline):
        raise OsmqError(f"{path.name} is not in degrees and declares no coordinate system. Save it as EPSG:4326.")
    return outline


def resolve_area(db: Database, text: str, allow_files: bool = True) -> shapely.MultiPolygon:
    """Return the outline as `read_area` does, and look up a name among the loaded boundaries and places."""
    if (allow_files or _NUMBER_LIST.fullmatch(text)) and (outline := read_area(db, text)):
        return outline
    rows_by_key = {row["key"]: row for row in db.execute_script("ingest/area_find_by_name", name=text.strip())}
    selected_key = select_boundary(text, {key: row["tags"] for key, row in rows_by_key.items()})
    return convert_to_multipolygon(shapely.from_wkb(rows_by_key[selected_key]["geom"]))


def transform_to_degrees(db: Database, geometry: shapely.Geometry, crs: str) -> shapely.Geometry:
    """Transform `geometry` from `crs`, an authority code or WKT, to EPSG:4326."""
    try:
        return shapely.from_wkb(db.call_function("osmq_internal.transform_to_degrees", geometry, crs))
    except psycopg.Error as error:
        raise OsmqError(f"the coordinate system {crs[:60]} cannot be converted. Save it as EPSG:4326.") from error


def select_boundary(name: str, tags_by_key: Mapping[str, Mapping[str, str]]) -> str:
    """Return the key of the only candidate for `name`. Administrative boundaries take precedence over other types."""
    keys = [key for key, tags in tags_by_key.items() if tags.get("boundary") == "administrative"] or list(tags_by_key)
    if not keys:
        raise OsmqError(f"the map has no boundary named {name}. Give a box (west,south,east,north) or a polygon file.")
    if len(keys) > 1:
        choices = ", ".join(f"{key} (admin_level {tags_by_key[key].get('admin_level', 'none')})" for key in keys)
        raise OsmqError(f"several boundaries are named {name}. Give one of these instead: {choices}.")
    return keys[0]


def convert_to_multipolygon(geometry: shapely.Geometry) -> shapely.MultiPolygon:
    parts = shapely.get_parts(shapely.get_parts(shapely.make_valid(shapely.force_2d(geometry))))
    return shapely.MultiPolygon([part for part in parts if isinstance(part, shapely.Polygon)])


def _build_box(numbers: list[float]) -> shapely.MultiPolygon:
    west, south, east, north = numbers if len(numbers) == 4 else [0.0] * 4
    crosses_180 = west > 0 > east and west - east > 180
    if not (-90 <= south < north <= 90 and max(abs(west), abs(east)) <= 180 and (west < east or crosses_180)):
        raise UsageError(
            f"{','.join(f'{number:g}' for number in numbers)} is not a valid box. Give west,south,east,north in "
            "degrees with decimal points, as in -0.15,51.52,-0.12,51.55."
        )
    spans = [(west, 180), (-180, east)] if crosses_180 else [(west, east)]
    return shapely.MultiPolygon([shapely.box(left, south, right, north) for left, right in spans])


def _read_poly_file(path: Path) -> shapely.Geometry:
    """Read the Osmosis format: a title, then rings with a name, coordinates and END. A name with "!" is a hole."""
    lines = [line.strip() for line in path.read_text("utf-8-sig", errors="replace").splitlines()[1:] if line.strip()]
    *rings, trailing_text = re.split(r"(?im)^END$", "\n".join(lines))
    outline = shapely.Polygon()
    try:
        if trailing_text.strip():
            raise ValueError("it does not close with END")
        for name, *points in (ring.strip().splitlines() for ring in rings if ring.strip()):
            corners = [[float(x) for x in point.split()] for point in points]
            if not all(abs(degrees) <= 360 for corner in corners for degrees in corner[:2]):
                raise ValueError("its points are not in degrees")
            polygon = convert_to_multipolygon(shapely.Polygon(corners))
            outline = outline - polygon if name.startswith("!") else outline | polygon
    except ValueError as error:
        raise OsmqError(f"{path.name} is not an Osmosis polygon file: {error}.") from error
    return outline


def _read_polygon_file(db: Database, path: Path) -> shapely.Geometry:
    if path.suffix.lower() == ".poly":
        return _read_poly_file(path)
    geometries, crs = _read_geojson_file(path) if path.suffix.lower().endswith("json") else _read_gis_file(path)
    outline = shapely.union_all(shapely.make_valid(geometries))
    return outline if crs in (None, "EPSG:4326", "EPSG:4979") else transform_to_degrees(db, outline, crs)


def _read_geojson_file(path: Path) -> tuple[np.ndarray, str | None]:
    features = [feature for feature in read_features(path, path.name) if feature.geometry]
    geometries = np.array([feature.to_shapely() for feature in features], object)
    if shapely.is_missing(geometries).any():
        raise OsmqError(f"{path.name} has a malformed geometry. Export it again.")
    return geometries, features[0].crs if features else None


def _read_gis_file(path: Path) -> tuple[np.ndarray, str | None]:
    try:
        metadata, _, geometries, _ = pyogrio.raw.read(path.absolute(), columns=[])
        return shapely.from_wkb([] if geometries is None else geometries), metadata["crs"]
    except (DataSourceError, DataLayerError, shapely.errors.GEOSException, ValueError) as error:
        raise OsmqError(f"{path.name} cannot be read as a polygon file: {error}") from error
