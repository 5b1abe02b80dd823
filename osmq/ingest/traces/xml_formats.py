"""GPX 1.0 and 1.1, and TCX, in any namespace."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser

import numpy as np

from osmq.errors import OsmqError
from osmq.ingest.tabular import normalize_text, parse_dates, parse_degrees
from osmq.ingest.traces.track import Track

type Fix = tuple[str, str, str]  # Unparsed longitude, latitude and time.

_MAX_BYTES = 256 * 2**20
_MAX_DEPTH = 100
_CHUNK_BYTES = 2**16
_SEGMENT_TAGS = {"rte": "rte", "trk": "trkseg", "Activity": "Track", "Course": "Track"}


@contextmanager
def _disable_garbage_collector() -> Iterator[None]:
    """An element tree has no cycles, and searching it for them would double the parse time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_disable_garbage_collector()
def read_xml_tracks(data: bytes, name: str) -> list[Track]:
    root = _parse_xml(data, name)
    # ElementTree searches a qualified name in C, but a wildcard or a path in Python.
    namespace = root.tag[: root.tag.find("}") + 1]
    authors = [element for tag in ("Creator", "Author") for element in root.iter(f"{namespace}{tag}")]
    creator = root.get("creator") or " ".join(author.findtext(f"{namespace}Name", "") for author in authors)
    tracks = []
    for tag, segment_tag in _SEGMENT_TAGS.items():
        read_fixes = _read_tcx_fixes if segment_tag == "Track" else _read_gpx_fixes
        for element in root.iter(f"{namespace}{tag}"):
            segments = [read_fixes(segment, namespace) for segment in element.iter(f"{namespace}{segment_tag}")]
            if fixes := [fix for segment in segments for fix in segment]:
                lon, lat, times = zip(*fixes, strict=True)
                points = np.column_stack([parse_degrees(lon), parse_degrees(lat), parse_dates(times, name=name)])
                label = normalize_text(element.findtext(f"{namespace}name") or element.findtext(f"{namespace}Id", ""))
                activity = "planned" if tag in ("rte", "Course") else _get_activity_type(element)
                tracks.append(Track(points, label.strip(), activity, creator, list(accumulate(map(len, segments)))))
    return tracks


def _read_gpx_fixes(segment: Element, namespace: str) -> list[Fix]:
    time_tag = f"{namespace}time"
    return [
        (point.get("lon", ""), point.get("lat", ""), point.findtext(time_tag, "").strip())
        for point in segment
        if point.tag.endswith("pt")
    ]


def _read_tcx_fixes(segment: Element, namespace: str) -> list[Fix]:
    tags = "LongitudeDegrees", "LatitudeDegrees", "Time", "Position"
    lon_tag, lat_tag, time_tag, position_tag = (f"{namespace}{tag}" for tag in tags)
    return [
        (position.findtext(lon_tag, ""), position.findtext(lat_tag, ""), point.findtext(time_tag, "").strip())
        for point in segment
        if (position := point.find(position_tag)) is not None
    ]


def _get_activity_type(element: Element) -> str:
    activity = element.get("Sport") or element.findtext("{*}type") or element.findtext("{*}extensions/{*}activity")
    return (activity or "").strip()


def _parse_xml(data: bytes, name: str) -> Element:
    if len(data) > _MAX_BYTES:
        raise OsmqError(f"{name} holds more than {_MAX_BYTES // 2**20} MB of XML. Split it into smaller files.")
    if any("<!ENTITY".encode(encoding).rstrip(b"\0") in data for encoding in ("ascii", "utf-16-le")):
        raise OsmqError(f"{name} declares XML entities, which GPX and TCX do not use.")
    builder = TreeBuilder()
    # The wrapper gives access to the tree during parsing, so that its depth can be checked after each chunk.
    wrapper, parser = builder.start("wrapper", {}), XMLParser(target=builder)
    data = data.lstrip()  # Strava pads its TCX files with spaces, which XML forbids.
    try:
        for start in range(0, len(data), _CHUNK_BYTES):
            parser.feed(data[start : start + _CHUNK_BYTES])
            element, depth = wrapper, 0
            while len(element):
                element, depth = element[-1], depth + 1
            if depth > _MAX_DEPTH:
                raise OsmqError(f"{name} is nested more than {_MAX_DEPTH} elements deep, unlike GPX and TCX.")
        parser.close()
    except (ParseError, LookupError, ValueError) as error:
        raise OsmqError(f"{name} is not well-formed XML ({error}). Export it again.") from error
    return wrapper[0]
