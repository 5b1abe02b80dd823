"""Reads and stores the user's own districts."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import shapely
lazy import pyogrio.raw
lazy from pyogrio.errors import DataLayerError, DataSourceError

from osmq.db import Database
from osmq.db.tables import districts as tables
from osmq.errors import OsmqError
from osmq.ingest.area import convert_to_multipolygon, transform_to_degrees
from osmq.ingest.geojson import read_features
from osmq.progress import format_count, log_message

type Record = tuple[Mapping[str, Any], shapely.Geometry | None]


def read_polygons(db: Database, path: Path, name_field: str | None = None) -> dict[str, shapely.MultiPolygon]:
    """Return the polygons of a GIS file in EPSG:4326, by the value of `name_field`. Equal names are merged."""
    records, crs = _read_records(path)
    polygon_records = [
        (properties, polygon)
        for properties, geometry in records
        if geometry is not None and not (polygon := convert_to_multipolygon(geometry)).is_empty
    ]
    if not polygon_records:
        raise OsmqError(f"{path.name} holds no polygon.")
    if skipped_count := len(records) - len(polygon_records):
        log_message(f"Skipped {format_count(skipped_count, 'feature')} without a polygon in {path.name}.")
    name_field = _select_name_field(path, polygon_records, name_field)
    parts = defaultdict(list)
    for number, (properties, polygon) in enumerate(polygon_records, 1):
        value = properties.get(name_field) if name_field else None
        name = "" if value is None or value != value else str(value).strip()
        parts[name or f"District {number}"].append(polygon)
    polygons = {name: shapely.union_all(group) for name, group in parts.items()}
    if crs not in (None, "EPSG:4326", "EPSG:4979"):
        polygons = {name: transform_to_degrees(db, polygon, crs) for name, polygon in polygons.items()}
    if not shapely.box(-180, -90, 180, 90).covers(list(polygons.values())).all():
        raise OsmqError(f"{path.name} is not in degrees and declares no coordinate system. Save it as EPSG:4326.")
    return {name: convert_to_multipolygon(polygon) for name, polygon in polygons.items()}


def store_polygons(db: Database, polygons: Mapping[str, shapely.MultiPolygon]) -> None:
    """Replace the user's districts with `polygons`, which may be empty."""
    with db.acquire_write_lock(), db.transaction():
        db.replace_rows(tables.custom_districts, {"name": list(polygons), "geom": list(polygons.values())})
        db.call_function("osmq_internal.mark_changed", "custom_districts")


def _read_records(path: Path) -> tuple[list[Record], str | None]:
    if path.name.lower().removesuffix(".gz").endswith(("json", "jsonl")):
        features = read_features(path, path.name)
        return [(feature.properties, feature.to_shapely()) for feature in features], next(
            (feature.crs for feature in features), None
        )
    try:
        metadata, _, wkb, fields = pyogrio.raw.read(path.absolute())
    except (DataSourceError, DataLayerError, ValueError) as error:
        raise OsmqError(f"{path.name} cannot be read as a polygon file: {error}") from error
    geometries = shapely.from_wkb(np.array([], object) if wkb is None else wkb, on_invalid="ignore")
    return [
        ({name: values[index] for name, values in zip(metadata["fields"], fields, strict=True)}, geometry)
        for index, geometry in enumerate(geometries)
    ], metadata["crs"]


def _select_name_field(path: Path, records: Sequence[Record], name_field: str | None) -> str | None:
    """Return `name_field` or, by default, the field `name`, or else the first whose values are distinct texts."""
    fields = list(dict.fromkeys(field for properties, _ in records for field in properties))
    if name_field and name_field not in fields:
        raise OsmqError(f"{path.name} has no field {name_field} (found: {', '.join(fields) or 'none'}).")
    distinct_fields = [
        field
        for field in fields
        if len({value for properties, _ in records if isinstance(value := properties.get(field), str)}) == len(records)
    ]
    candidates = [field for field in fields if field.lower() == "name"]
    candidates += sorted(distinct_fields, key=lambda field: "name" not in field.lower())
    return name_field or next(iter(candidates), None)
