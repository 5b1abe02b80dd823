"""Draft objects from GeoJSON features, whose properties are the tags."""

from collections.abc import Mapping
from typing import Any

from osmq.db import Database
from osmq.errors import OsmqError
from osmq.ingest.area import transform_to_degrees
from osmq.ingest.drafts.draft import DraftObject, check_object_count, validate_draft
from osmq.ingest.geojson import Feature, parse_features
from osmq.ingest.tabular import normalize_text

_COLLECTION_TYPES = ("MultiPoint", "GeometryCollection")


def parse_geojson_drafts(db: Database, document: Any) -> list[DraftObject]:
    """Return the drafts of a parsed FeatureCollection, list of features, feature or geometry."""
    return convert_features(db, parse_features(document, "the document"), "the document")


def convert_features(db: Database, features: list[Feature], name: str) -> list[DraftObject]:
    if not features:
        raise OsmqError(f"{name} holds no feature.")
    check_object_count(len(features), name)
    return [_convert_feature(db, feature, number) for number, feature in enumerate(features, 1)]


def _convert_feature(db: Database, feature: Feature, number: int) -> DraftObject:
    draft_id = f"feature/{number}" if feature.id is None else str(feature.id)
    tags = _extract_tags(feature.properties)
    geometry = feature.to_shapely()
    if geometry is None:
        return DraftObject(draft_id, tags, problem="it has no geometry that can be read")
    if feature.crs:
        geometry = transform_to_degrees(db, geometry, feature.crs)
    if geometry.geom_type in _COLLECTION_TYPES:
        if len(geometry.geoms) != 1 or geometry.geoms[0].geom_type in _COLLECTION_TYPES:
            return DraftObject(draft_id, tags, problem="it is not one point, line or area")
        geometry = geometry.geoms[0]
    return validate_draft(DraftObject(draft_id, tags, geometry))


def _extract_tags(properties: Mapping[str, Any]) -> dict[str, str]:
    """Return the scalar properties, or those of a nested `tags` object. GIS tables often have the column NAME."""
    nested_tags = properties.get("tags")
    return {
        "name" if key.lower() == "name" else normalize_text(key): _format_tag_value(value)
        for key, value in (nested_tags if isinstance(nested_tags, Mapping) and nested_tags else properties).items()
        if isinstance(value, str | int | float) and str(value).strip() and not key.startswith("@")
    }


def _format_tag_value(value: str | float) -> str:
    """GIS tables have true for yes, and 4.0 for 4."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(value).removesuffix(".0") if isinstance(value, float) else normalize_text(str(value)).strip()
