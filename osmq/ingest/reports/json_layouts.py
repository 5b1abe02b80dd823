"""Flattens Ushahidi API responses (v2, v3 and v5), GeoJSON and lists of objects to a table."""

import math
from collections.abc import Iterator
from typing import Any

from osmq.errors import OsmqError
from osmq.ingest.geojson import parse_features
from osmq.ingest.reports.columns import is_personal_column
from osmq.ingest.tabular import Table, check_table_shape, normalize_text

type Record = dict[str, Any]

_CONTAINER_KEYS = ("payload", "incidents", "results", "features", "reports", "posts", "data", "result")
_POST_KEYS = ("id", "url", "title", "content", "post_date", "created", "author_realname", "author_email")
_V2_KEYS = {"incidenttitle": "incident title", "incidentactive": "approved"}


def flatten_document(document: Any, name: str) -> Table:
    """Return the table of a parsed `document`, which can be a list of pages."""
    if not isinstance(document, list | dict):
        raise OsmqError(f"{name} holds no list of reports.")
    records, skipped_count = [], 0
    for page in document if isinstance(document, list) else [document]:
        for item in list_page_items(page):
            try:
                records.append(_flatten_item(item, page))
            except AttributeError, LookupError, TypeError, ValueError:
                skipped_count += 1
    header = list(dict.fromkeys(key for record in records for key in record))
    check_table_shape(len(records), len(header), name)
    columns = [[_format_value(record.get(key)) for record in records] for key in header]
    return Table(name, header, columns, skipped_count)


def list_page_items(page: Any) -> list[Any]:
    """Return the items in a response's envelope, or [`page`] if it is an item itself."""
    for key in _CONTAINER_KEYS:
        if isinstance(page, dict) and isinstance(page.get(key), list | dict) and not _is_item(page, page[key]):
            page = page[key]
    return page if isinstance(page, list) else [page]


def _is_item(page: Record, content: Any) -> bool:
    """Distinguish an item with a field such as "data" from an envelope with a message and a list of items."""
    has_text = any(isinstance(page.get(key), str) for key in ("text", "description", "content", "message"))
    is_container = any(isinstance(member, dict) or member in _CONTAINER_KEYS for member in content)
    return has_text and ("id" in page or not is_container)


def _flatten_item(item: Record, page: Any) -> Record:
    if isinstance(item.get("incident"), dict):
        return _flatten_incident(item)
    if "properties" in item and "geometry" in item:
        return _flatten_feature(item)
    if "post_content" in item or "values" in item or ("post_date" in item and "status" in item):
        return _flatten_post(item, page)
    return item | next(_iter_points([item]), {})


def _flatten_incident(item: Record) -> Record:
    """Flatten a v2 incident. Of its custom fields, those that are restricted to a role are not used as text."""
    record = {_V2_KEYS.get(key, key.removeprefix("incident")): value for key, value in item["incident"].items()}
    fields = item.get("customfields") or {}
    for field in fields.values() if isinstance(fields, dict) else fields:
        if isinstance(field, dict):
            name = str(field.get("field_name"))
            if str(field.get("field_ispublic_visible") or 0) == "0" or is_personal_column(name):
                record.setdefault(name, field.get("field_response"))
    return record | {"category": [entry["category"]["title"] for entry in item.get("categories") or []]}


def _flatten_post(item: Record, page: Any) -> Record:
    """Flatten a v3 post, which has `values` by key, or a v5 post, which has tasks with fields."""
    values, private_values = dict(item.get("values") or {}), dict[str, Any]()
    for task in item.get("post_content") or []:
        is_internal = task.get("task_is_internal_only") or not task.get("show_when_published", True)
        for field in task.get("fields") or []:
            value = field.get("value")
            target = private_values if is_internal or field.get("response_private") else values
            target.setdefault(str(field.get("label")), value.get("value") if isinstance(value, dict) else value)
    point, private_point = (next(_iter_points(list(group.values())), {}) for group in (values, private_values))
    contact = item.get("contact")
    record = {key: item.get(key) for key in _POST_KEYS} | {
        "contact": contact.get("contact") if isinstance(contact, dict) else contact,
        "category": item.get("categories") or item.get("tags"),
    }
    # published_to restricts a post to some roles.
    is_restricted = item.get("published_to") or (private_point and not point)
    record["post status"] = "restricted" if is_restricted else item.get("status", "published")
    # A v5 post has no URL, but its page has; the site in it identifies the deployment.
    if not record["url"] and isinstance(page, dict) and (path := (page.get("meta") or {}).get("path")):
        record["url"] = f"{path}/{record['id']}"
    values |= {label: value for label, value in private_values.items() if is_personal_column(label)}
    return record | {key: value for key, value in values.items() if key not in record} | (point or private_point)


def _flatten_feature(item: Record) -> Record:
    [feature] = parse_features(item, "the feature")
    record = {"id": feature.id, **feature.properties}
    # Ushahidi wraps a post's points in a collection.
    geometry = (feature.geometry.get("geometries") or [feature.geometry])[0]
    if not (coordinates := geometry.get("coordinates")):
        return record
    if isinstance(coordinates[0], list):
        shape = feature.to_shapely()
        # Infinity is counted as an invalid coordinate.
        coordinates = shape.point_on_surface().coords[0] if shape else (math.inf, math.inf)
    return record | dict(zip(("longitude", "latitude"), coordinates, strict=False))


def _iter_points(values: list[Any], depth: int = 0) -> Iterator[Record]:
    for value in values:
        if isinstance(value, dict) and value.get("lat") is not None:
            yield {"latitude": value["lat"], "longitude": value.get("lon", value.get("lng", value.get("long")))}
        elif isinstance(value, list | dict) and depth < 2:
            yield from _iter_points(list(value.values()) if isinstance(value, dict) else value, depth + 1)


def _format_value(value: Any, depth: int = 0) -> str:
    if value is None or depth > 3:
        return ""
    if isinstance(value, list):
        return ", ".join(filter(None, (_format_value(member, depth + 1) for member in value)))
    if isinstance(value, dict):
        return _format_value(value.get("tag") or value.get("title") or value.get("name"), depth + 1)
    return normalize_text(str(value)).strip()
