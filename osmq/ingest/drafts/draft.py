"""A draft object and its limits."""

from dataclasses import dataclass, field

import shapely

from osmq.errors import OsmqError

MAX_OBJECT_COUNT = 10_000

_MAX_POINT_COUNT = 20_000  # Per object. OSM allows 2,000 per way.
_WORLD = shapely.box(-180, -90, 180, 90)


@dataclass
class DraftObject:
    """Has either a `geometry` or a `problem`. Without `node_ids`, its connections to the map are found by position."""

    id: str
    tags: dict[str, str]
    geometry: shapely.Geometry | None = None
    node_ids: list[int] | None = None
    inserted_nodes: dict[str, list[int]] = field(default_factory=dict)  # Its new nodes in existing ways, by way id.
    problem: str | None = None


def validate_draft(draft: DraftObject) -> DraftObject:
    """Return `draft` or, if its geometry is unusable, a copy that has a `problem` instead."""
    geometry = draft.geometry
    if geometry is None or geometry.is_empty or (geometry.geom_type != "Point" and geometry.length == 0):
        problem = "it has no extent"
    elif not _WORLD.covers(shapely.multipoints(shapely.get_coordinates(geometry))):
        problem = "its coordinates are not longitude and latitude in degrees"
    elif shapely.get_num_coordinates(geometry) > _MAX_POINT_COUNT:
        problem = f"it has more than {_MAX_POINT_COUNT:,} points"
    else:
        return draft
    return DraftObject(draft.id, draft.tags, problem=problem)


def check_object_count(object_count: int, name: str) -> None:
    if object_count > MAX_OBJECT_COUNT:
        raise OsmqError(f"{name} holds {object_count:,} objects, and the limit is {MAX_OBJECT_COUNT:,}. Split it.")
