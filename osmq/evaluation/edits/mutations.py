"""Simulated harmful edits. Each type maps an object's state to a damaged one, or to None if it does not apply."""

import math
import random
import string
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

import shapely

from osmq.db import Row
from osmq.geodesy import METERS_PER_DEGREE

_MAIN_CLASSES = ("motorway", "trunk", "primary", "secondary", "tertiary")
_ROAD_CLASSES = (*_MAIN_CLASSES, "residential", "unclassified")
_POI_KEYS = ("amenity", "shop", "tourism", "leisure", "place")
_WAY_KEYS = ("highway", "building", "landuse")
_GRAFFITI = (
    *("lol", "my house", "Bob was here", "test", "HELLO WORLD", "poop street", "I love Jenny", "delete this"),
    *("www.cheap-pills.biz", "Pokemon Gym!!!", "your mom", "Fake Road 123", "idiots live here", "xXx_sniper_xXx"),
)


@dataclass(frozen=True)
class State:
    """`tags` is None for a deleted object, and `refs` for a node."""

    tags: dict[str, str] | None
    refs: list[int] | None
    geom: shapely.Geometry


type Mutation = Callable[[State, dict[str, str], random.Random], State | None]


def _change_tags(state: State, **changes: str | None) -> State:
    return replace(state, tags={key: value for key, value in ((state.tags or {}) | changes).items() if value})


def _is_road(state: State, classes: tuple[str, ...] = _ROAD_CLASSES) -> bool:
    return bool(state.refs and state.tags and state.tags.get("highway") in classes)


def _generate_junk(rng: random.Random) -> str:
    return "".join(rng.choices(rng.choice([string.ascii_lowercase, "asdfghjkl", "qwertyzx123 "]), k=rng.randint(5, 14)))


def _drag_vertex(state: State, rng: random.Random) -> State:
    coordinates = shapely.get_coordinates(state.geom)
    vertex = coordinates[rng.randrange(len(coordinates))].copy()
    degrees, angle = 100 * 20 ** rng.random() / METERS_PER_DEGREE, rng.uniform(0, math.tau)
    offset = degrees * math.cos(angle) / math.cos(math.radians(vertex[1])), degrees * math.sin(angle)
    coordinates[(coordinates == vertex).all(axis=1)] += offset
    return replace(state, geom=shapely.transform(state.geom, lambda _: coordinates))


def _keep_first_vertices(state: State, vertex_count: int) -> State:
    line = shapely.LineString(shapely.get_coordinates(state.geom)[:vertex_count])
    return replace(state, refs=(state.refs or [])[:vertex_count], geom=line)


def _get_poi_key(tags: dict[str, str]) -> str | None:
    return next((key for key in _POI_KEYS if key in tags and "name" in tags), None)


MUTATIONS: dict[str, Mutation] = {
    "class_lowered": lambda state, tags, rng: (
        _change_tags(state, highway=rng.choice(["footway", "path", "track", "steps", "service"]))
        if _is_road(state, _MAIN_CLASSES)
        else None
    ),
    "class_raised": lambda state, tags, rng: (
        _change_tags(state, highway=rng.choice(_MAIN_CLASSES[:2]))
        if _is_road(state, ("residential", "service", "footway", "track"))
        else None
    ),
    "road_deleted": lambda state, tags, rng: replace(state, tags=None) if _is_road(state) else None,
    "main_road_deleted": lambda state, tags, rng: (
        replace(state, tags=None) if _is_road(state, _MAIN_CLASSES[:4]) else None
    ),
    "poi_deleted": lambda state, tags, rng: replace(state, tags=None) if _get_poi_key(tags) else None,
    "junk_name": lambda state, tags, rng: _change_tags(state, name=_generate_junk(rng)) if "name" in tags else None,
    "graffiti_name": lambda state, tags, rng: (
        _change_tags(state, name=rng.choice(_GRAFFITI)) if "name" in tags else None
    ),
    "name_removed": lambda state, tags, rng: _change_tags(state, name=None) if "name" in tags else None,
    "tags_removed": lambda state, tags, rng: (
        replace(state, tags={}) if len(tags) > 1 and {*tags} & {*_POI_KEYS, *_WAY_KEYS} else None
    ),
    "absurd_speed": lambda state, tags, rng: (
        _change_tags(state, maxspeed=rng.choice(["200 mph", "150 mph", "250", "300", "999", "180"]))
        if _is_road(state)
        else None
    ),
    "absurd_lanes": lambda state, tags, rng: (
        _change_tags(state, lanes=str(rng.randint(9, 40))) if _is_road(state) else None
    ),
    "oneway_retagged": lambda state, tags, rng: (
        _change_tags(state, oneway="-1") if _is_road(state) and tags.get("oneway") == "yes" else None
    ),
    "oneway_reversed": lambda state, tags, rng: (
        replace(state, refs=state.refs[::-1], geom=state.geom.reverse())
        if state.refs and _is_road(state) and tags.get("oneway") == "yes" and state.refs[0] != state.refs[-1]
        else None
    ),
    "road_closed": lambda state, tags, rng: (
        _change_tags(state, **{rng.choice(["access", "motor_vehicle"]): rng.choice(["no", "private"])})
        if _is_road(state, _MAIN_CLASSES)
        else None
    ),
    "junk_category": lambda state, tags, rng: (
        _change_tags(state, **{key: _generate_junk(rng)})
        if (key := "highway" if _is_road(state) else _get_poi_key(tags))
        else None
    ),
    "category_replaced": lambda state, tags, rng: (
        _change_tags(state, **{key: None} | rng.choice([{"natural": "water"}, {"waterway": "river"}]))
        if (key := next((key for key in _WAY_KEYS if key in tags and state.refs), None))
        else None
    ),
    "vertex_dragged": lambda state, tags, rng: _drag_vertex(state, rng) if state.refs else None,
    "poi_moved": lambda state, tags, rng: _drag_vertex(state, rng) if not state.refs and _get_poi_key(tags) else None,
    "area_opened": lambda state, tags, rng: (
        _keep_first_vertices(state, len(state.refs) - 1)
        if state.refs and shapely.get_dimensions(state.geom) == 2
        else None
    ),
    "road_truncated": lambda state, tags, rng: (
        _keep_first_vertices(state, 2)
        if _is_road(state) and len(state.refs or ()) > 5 and state.geom.length > 200 / METERS_PER_DEGREE
        else None
    ),
}

# No model is trained on these types, and no feature or rule was designed for them.
TEST_MUTATIONS: dict[str, Mutation] = {
    "speed_lowered": lambda state, tags, rng: (
        _change_tags(state, maxspeed=rng.choice(["1", "3", "5"])) if _is_road(state, _MAIN_CLASSES) else None
    ),
    "oneway_added": lambda state, tags, rng: (
        _change_tags(state, oneway="yes") if _is_road(state, _MAIN_CLASSES) and "oneway" not in tags else None
    ),
    "road_under_construction": lambda state, tags, rng: (
        _change_tags(state, highway="construction") if _is_road(state, _MAIN_CLASSES) else None
    ),
    "absurd_height": lambda state, tags, rng: (
        _change_tags(state, **{"building:levels": str(rng.randint(150, 999))}) if "building" in tags else None
    ),
    "area_moved": lambda state, tags, rng: (
        replace(state, geom=shapely.transform(state.geom, lambda points: points + rng.uniform(0.002, 0.01)))
        if shapely.get_dimensions(state.geom) == 2
        else None
    ),
}


def mutate_objects(
    hosts: Iterable[Row], mutations: Mapping[str, Mutation], count_per_type: int
) -> Iterator[tuple[Row, str, State]]:
    """Yield a host, the type of its mutation and its damaged state, at most once per object.

    A host has `osm_type`, `osm_id`, `old_tags`, `old_refs` and `old_geom`. It gets the rarest type that applies.
    """
    rng, counts, used_objects = random.Random(0), dict.fromkeys(mutations, 0), set()
    for host in hosts:
        if (host["osm_type"], host["osm_id"]) in used_objects:
            continue
        old_state = State(host["old_tags"], host["old_refs"], shapely.from_wkb(host["old_geom"]))
        for name in sorted((name for name in counts if counts[name] < count_per_type), key=counts.__getitem__):
            if (state := mutations[name](old_state, host["old_tags"], rng)) and state != old_state:
                used_objects.add((host["osm_type"], host["osm_id"]))
                counts[name] += 1
                yield host, name, state
                break
