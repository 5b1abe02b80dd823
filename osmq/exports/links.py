"""Links that open a finding in an editor."""

import re
from collections import defaultdict
from urllib.parse import quote, urlencode

from osmq.db import Row

type OsmObject = tuple[str, int]

JOSM_URL = "http://127.0.0.1:8111"
_MEMBER_PATTERN = re.compile(r"(node|way|relation)/([0-9]+)")
_MARGIN_DEGREES = 0.0005
# The OSM API refuses a large bounding box, so above this size JOSM downloads only the objects.
_MAX_BBOX_DEGREES = 0.01
_MAX_OBJECT_COUNT = 200
# OSM allows 255 characters, including the hashtag.
_MAX_COMMENT_LENGTH = 249


def build_editor_links(finding: Row) -> dict[str, str]:
    """Return the URLs "osm", "id", "josm", "josm_tags" and "josm_comment" for a finding's row with its `bbox`.

    "josm_tags" makes JOSM offer the finding's edits. It is absent unless they are the same for every object.
    """
    links = {"osm": finding["url"]}
    if finding["evidence"].get("for_mappers") is False:
        return links
    changes: dict[OsmObject, dict[str, str]] = defaultdict(dict)
    for edit in finding["edits"]:
        if edit["osm_id"] > 0:
            # In JOSM, an empty value removes the key.
            changes[edit["osm_type"], edit["osm_id"]][edit["key"]] = edit["new_value"] or ""
    members = [(match[1], int(match[2])) for match in map(_MEMBER_PATTERN.fullmatch, finding["members"]) if match]
    objects = list(dict.fromkeys([*members, *changes]))[:_MAX_OBJECT_COUNT]
    comment = _build_changeset_comment(finding)
    links["id"] = _build_id_url(finding, objects, comment)
    links["josm"] = _build_josm_url(objects, finding["bbox"])
    # The command load_object takes no changeset comment, but zoom does.
    links["josm_comment"] = f"{JOSM_URL}/zoom?{_format_josm_bbox(finding['bbox'])}&changeset_comment={comment}"
    if finding["status"] != "fixed" and (tags := _format_common_tags(list(changes.values()))):
        links["josm_tags"] = f"{_build_josm_url(list(changes), None)}&addtags={quote(tags, safe='')}"
    return links


def _format_common_tags(changes: list[dict[str, str]]) -> str | None:
    """Return JOSM's parameter `addtags`, or None if it cannot express `changes`. Its separators have no escape."""
    if not 0 < len(changes) <= _MAX_OBJECT_COUNT or any(tags != changes[0] for tags in changes):
        return None
    if any("=" in key or "|" in key + value for key, value in changes[0].items()):
        return None
    return "|".join(f"{key}={value}" for key, value in changes[0].items())


def _build_josm_url(objects: list[OsmObject], bbox: list[float] | None) -> str:
    """Without a `bbox`, JOSM downloads and selects only the `objects`."""
    if bbox is None or (objects and max(bbox[2] - bbox[0], bbox[3] - bbox[1]) > _MAX_BBOX_DEGREES):
        return f"{JOSM_URL}/load_object?objects={_format_short_ids(objects)}"
    selection = ",".join(f"{osm_type}{osm_id}" for osm_type, osm_id in objects)
    return f"{JOSM_URL}/load_and_zoom?{_format_josm_bbox(bbox)}" + (selection and f"&select={selection}")


def _format_josm_bbox(bbox: list[float]) -> str:
    west, south, east, north = bbox
    sides = {"left": (west, -1), "right": (east, 1), "top": (north, 1), "bottom": (south, -1)}
    return urlencode({side: f"{degrees + sign * _MARGIN_DEGREES:.6f}" for side, (degrees, sign) in sides.items()})


def _format_short_ids(objects: list[OsmObject]) -> str:
    return ",".join(f"{osm_type[0]}{osm_id}" for osm_type, osm_id in objects)


def _build_id_url(finding: Row, objects: list[OsmObject], comment: str) -> str:
    fragment = f"map=19/{finding['lat']:.6f}/{finding['lon']:.6f}&comment={comment}"
    if len(objects) > 1:
        # The page /edit passes only one object to the editor, which it embeds from /id.
        return f"https://www.openstreetmap.org/id#id={_format_short_ids(objects)}&{fragment}"
    return f"https://www.openstreetmap.org/edit?{urlencode({'editor': 'id', **dict(objects)})}#{fragment}"


def _build_changeset_comment(finding: Row) -> str:
    """Return the comment, percent-encoded."""
    changes = dict.fromkeys(
        f"remove {edit['key']}" if edit["new_value"] is None else f"set {edit['key']}={edit['new_value']}"
        for edit in finding["edits"]
    )
    description = ", ".join(changes) or f"fix {finding['kind'].replace('_', ' ')}"
    comment = f"{finding['name']}: {description}" if finding["name"] else description
    return quote(f"{comment[:_MAX_COMMENT_LENGTH]} #osmq", safe="")
