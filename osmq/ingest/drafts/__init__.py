"""Draft objects, which are not on the map yet: the new objects of an editor's .osm file, or GeoJSON features."""

from pathlib import Path

import numpy as np
import shapely

from osmq.db import Database
from osmq.errors import OsmqError
from osmq.ingest.drafts.draft import MAX_OBJECT_COUNT, DraftObject
from osmq.ingest.drafts.geojson import convert_features, parse_geojson_drafts
from osmq.ingest.drafts.osm import read_osm_drafts
from osmq.ingest.geojson import read_features
from osmq.ingest.osm import detect_file_format
from osmq.progress import format_count, log_message

__all__ = ["MAX_OBJECT_COUNT", "DraftObject", "parse_geojson_drafts", "read_drafts"]

_MAX_MEGABYTES = 100
_COVERAGE_TOLERANCE_DEGREES = 0.01


def read_drafts(db: Database, path: Path) -> list[DraftObject]:
    """Return the drafts in an .osm or GeoJSON file, and log how many are outside the loaded map."""
    if not path.is_file():
        raise OsmqError(f"{path} is not a file.")
    if path.stat().st_size > _MAX_MEGABYTES * 2**20:
        raise OsmqError(f"{path.name} exceeds the limit of {_MAX_MEGABYTES} MB. Save only the new objects.")
    if detect_file_format(path):
        drafts = read_osm_drafts(db, path)
    elif path.suffix.lower() in (".geojson", ".json"):
        drafts = convert_features(db, read_features(path, path.name), path.name)
    else:
        raise OsmqError(f"{path.name} is neither an .osm file nor GeoJSON (.geojson or .json).")
    if outside_count := _count_outside_coverage(db, drafts):
        log_message(
            f"Outside the loaded map, and so scored without surroundings: {format_count(outside_count, 'object')}. "
            "Is --db the right region, and does longitude come first?"
        )
    return drafts


def _count_outside_coverage(db: Database, drafts: list[DraftObject]) -> int:
    coverage = shapely.from_wkb((db.fetch_row("osmq.coverage") or {}).get("geom"))
    if coverage is None:
        return 0
    shapely.prepare(coverage)
    geometries = np.array([draft.geometry for draft in drafts if draft.geometry], object)
    return int(np.sum(~shapely.dwithin(coverage, geometries, _COVERAGE_TOLERANCE_DEGREES)))
