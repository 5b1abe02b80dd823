"""GeoJSON tracks. Each line is a track; in a file without lines, the points are the rows of a table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any

import numpy as np

from osmq.errors import OsmqError
from osmq.ingest.geojson import Feature, parse_features, parse_json
from osmq.ingest.tabular import MIN_UNIX_SECONDS, Table, check_table_shape, decode_text, normalize_text, parse_dates
from osmq.ingest.traces.point_table import TRACE_COLUMNS, find_activity_types, split_table_into_tracks
from osmq.ingest.traces.track import ReadOptions, Track

_TIME_PROPERTIES = ("coordTimes", "times", "timestamps", "time")


def read_geojson_tracks(data: bytes, name: str, options: ReadOptions) -> list[Track]:
    text, encoding = decode_text(data, name, options.encoding)
    features = parse_features(parse_json(text, name), name)
    lines = [feature for feature in features if feature.geometry.get("type") in ("LineString", "MultiLineString")]
    points = [feature for feature in features if feature.geometry.get("type") == "Point"]
    try:
        if lines or not points:
            tracks = [_convert_line(line, name, options) for line in lines]
        else:
            records = [
                {
                    **point.properties,
                    **dict(zip(("longitude", "latitude"), point.geometry["coordinates"], strict=False)),
                }
                for point in points
            ]
            tracks = split_table_into_tracks(_build_table(records, name), options)
    except (LookupError, TypeError, ValueError) as error:
        raise OsmqError(f"{name} is not valid GeoJSON ({error}).") from error
    return [replace(track, encoding=encoding) for track in tracks]


def _build_table(records: Sequence[Mapping[str, Any]], name: str) -> Table:
    header = list(dict.fromkeys(key for record in records for key in record))
    check_table_shape(len(records), len(header), name)
    columns = [
        ["" if record.get(key) is None else normalize_text(str(record[key])) for record in records] for key in header
    ]
    return Table(name, header, columns)


def _convert_line(line: Feature, name: str, options: ReadOptions) -> Track:
    coordinates = line.geometry["coordinates"]
    parts = [coordinates] if line.geometry["type"] == "LineString" else coordinates
    positions = [position for part in parts for position in part]
    points = np.full((len(positions), 3), np.nan)
    points[:, :2] = np.array([position[:2] for position in positions], dtype=np.float64).reshape(-1, 2)

    properties = {**line.properties, **(line.properties.get("coordinateProperties") or {})}
    times: list[Any] = next((properties[key] for key in _TIME_PROPERTIES if isinstance(properties.get(key), list)), [])
    times = [time for part in times for time in (part if isinstance(part, list) else [part])]
    times = times or [
        position[-1] for position in positions if len(position) > 2 and (position[-1] or 0) > MIN_UNIX_SECONDS
    ]
    if len(times) == len(points):
        points[:, 2] = parse_dates(list(map(str, times)), day_first=options.day_first, name=name)

    attributes = _build_table([{key: value for key, value in properties.items() if isinstance(value, str | int)}], name)
    label_columns = [options.trace_column] if options.trace_column else [*TRACE_COLUMNS, "name", "id"]
    [label] = attributes.find_column(label_columns) or ["" if line.id is None else normalize_text(str(line.id))]
    [activity] = find_activity_types(attributes) or [""]
    return Track(points, label, activity, restart_indices=list(accumulate(map(len, parts))))
