"""JSON and GeoJSON as other programs write them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson
lazy import shapely
lazy from shapely.geometry import shape

from osmq.errors import OsmqError
from osmq.ingest.tabular import decode_text, read_bytes

_WGS84_SUFFIXES = ("CRS84", ":4326", ":4979", "/4326")
_RECORD_SEPARATOR = "\x1e"  # Precedes each document of a JSON text sequence (RFC 8142).
# The first two alternatives consume the escapes that must stay: an escaped backslash and a surrogate pair.
_LONE_SURROGATE = re.compile(r"\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)", re.IGNORECASE)


@dataclass(frozen=True)
class Feature:
    """A GeoJSON feature. `geometry` is the unvalidated geometry object, and empty if there is none."""

    id: Any
    properties: Mapping[str, Any]
    geometry: Mapping[str, Any]
    crs: str | None = None  # The coordinate reference system, if the document names one other than WGS 84.

    def to_shapely(self) -> shapely.Geometry | None:
        """Return the two-dimensional geometry in `crs`, or None if it is absent or malformed."""
        try:
            return shape(_drop_extra_ordinates(self.geometry))
        except shapely.errors.ShapelyError, AttributeError, LookupError, TypeError, ValueError, RecursionError:
            return None


def parse_json(text: str, name: str) -> Any:
    """Parse one JSON document, or one per line into a list. A lone surrogate escape becomes U+FFFD."""
    if not text or text.isspace():
        raise OsmqError(f"{name} is empty.")
    text = _LONE_SURROGATE.sub(lambda match: "\ufffd" if match[1] else match[0], text).replace(_RECORD_SEPARATOR, "")
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        try:
            return [orjson.loads(line) for line in text.strip().split("\n") if line.strip()]
        except orjson.JSONDecodeError:
            raise OsmqError(f"{name} is not valid JSON: {error.msg}, at line {error.lineno}.") from error


def parse_features(document: Any, name: str) -> list[Feature]:
    """Return the features of a parsed FeatureCollection, feature or bare geometry, or of a list of those.

    A malformed member becomes a feature without geometry, so that callers can count it.
    """
    roots = document if isinstance(document, list) else [document]
    if not any(isinstance(root, Mapping) and root.keys() & {"type", "features", "geometry"} for root in roots):
        raise OsmqError(f"{name} is not GeoJSON: it holds no feature collection, feature or geometry.")
    features: list[Feature] = []
    for root in roots:
        crs_name = str(_get_object(_get_object(root, "crs"), "properties").get("name") or "")
        crs = crs_name if crs_name and not crs_name.endswith(_WGS84_SUFFIXES) else None
        members = root.get("features") if isinstance(root, Mapping) else None
        features += (_parse_feature(member, crs) for member in (members if isinstance(members, list) else [root]))
    return features


def read_features(source: Path | bytes, name: str, encoding: str | None = None) -> list[Feature]:
    """Return the features of a GeoJSON file, which may be gzipped. `name` is used in error messages."""
    text, _ = decode_text(read_bytes(source, name), name, encoding)
    return parse_features(parse_json(text, name), name)


def _parse_feature(member: Any, crs: str | None) -> Feature:
    if not isinstance(member, Mapping):
        return Feature(None, {}, {}, crs)
    is_bare_geometry = "geometry" not in member and ("coordinates" in member or "geometries" in member)
    geometry = member if is_bare_geometry else _get_object(member, "geometry")
    return Feature(member.get("id"), _get_object(member, "properties"), geometry, crs)


def _get_object(parent: Any, key: str) -> Mapping[str, Any]:
    value = parent.get(key) if isinstance(parent, Mapping) else None
    return value if isinstance(value, Mapping) else {}


def _drop_extra_ordinates(value: Any) -> Any:
    """Return a geometry object or its coordinates without elevations and times, which may differ between positions."""
    if isinstance(value, Mapping):
        return {key: _drop_extra_ordinates(member) for key, member in value.items()}
    if not isinstance(value, list | tuple) or not value:
        return value
    is_position = not isinstance(value[0], list | tuple | Mapping)
    return value[:2] if is_position else [_drop_extra_ordinates(member) for member in value]
