"""Selects the objects in an area. Ways and multipolygons with a node in it are kept whole."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from osmq.errors import OsmqError
from osmq.ingest.area import convert_to_multipolygon, select_boundary
from osmq.ingest.osm import opl
from osmq.ingest.osm.geometry import NodePositions, build_way_geometry
from osmq.ingest.osm.opl import NODE, OSM_TYPES, RELATION, WAY, Batch
from osmq.ingest.osm.source import Source
from osmq.progress import show_progress

_NAME_KEY = re.compile(r"(official_|short_|int_)?name(:[a-z]{2,3})?")


class IdSet:
    """A set of ids with vectorized operations."""

    def __init__(self) -> None:
        self._sorted_ids = np.empty(0, np.int64)
        self._pending_ids: list[np.ndarray] = []

    def add(self, ids: np.ndarray) -> None:
        self._pending_ids.append(ids)

    def contains(self, ids: np.ndarray) -> np.ndarray:
        if self._pending_ids:
            self._sorted_ids = np.unique(np.concatenate([self._sorted_ids, *self._pending_ids]))
            self._pending_ids = []
        return np.searchsorted(self._sorted_ids, ids, "right") > np.searchsorted(self._sorted_ids, ids)


def iter_versions_in_area(source: Source, outline: shapely.Geometry) -> Iterator[Batch]:
    """Return all versions of the objects that have any version in `outline`."""
    with show_progress("Selecting the objects in the area"):
        selected_ids = select_ids_in_area(source.iter_versions, outline, {})
    batches = (batch.filter_rows(selected_ids[batch.osm_type].contains(batch.ids)) for batch in source.iter_versions())
    return (batch for batch in batches if len(batch.objects))


def select_ids_in_area(
    iter_versions: Callable[[Sequence[str]], Iterable[Batch]],
    outline: shapely.Geometry,
    known_inside_ids: Mapping[str, np.ndarray],
) -> dict[str, IdSet]:
    """Return the ids to keep, by OSM type. `iter_versions` yields the objects of some types, and is called twice."""
    shapely.prepare(outline)
    inside_ids = {osm_type: IdSet() for osm_type in OSM_TYPES}
    selected_ids = {osm_type: IdSet() for osm_type in OSM_TYPES}
    for osm_type, ids in known_inside_ids.items():
        inside_ids[osm_type].add(ids)
    for batch in iter_versions(OSM_TYPES):
        if batch.osm_type == NODE:
            ids = batch.ids[mark_nodes_inside(outline, batch.objects)]
        elif batch.osm_type == WAY:
            way_indices = pc.list_parent_indices(batch.objects["node_ids"]).to_numpy()
            ids = batch.ids[np.unique(way_indices[inside_ids[NODE].contains(opl.flatten_node_ids(batch.objects))])]
        else:
            members = opl.parse_members(batch.objects)
            member_ids, relation_ids = members["member_id"].to_numpy(), members["relation_id"].to_numpy()
            is_node, is_way = (pc.equal(members["member_type"], osm_type).to_numpy() for osm_type in (NODE, WAY))
            is_inside = is_node & inside_ids[NODE].contains(member_ids) | is_way & inside_ids[WAY].contains(member_ids)
            ids = relation_ids[is_inside]
            multipolygon_ids = batch.ids[pc.match_substring(batch.objects["tags"], "type=multipolygon").to_numpy()]
            selected_ids[WAY].add(member_ids[is_way & np.isin(relation_ids, np.intersect1d(ids, multipolygon_ids))])
        inside_ids[batch.osm_type].add(ids)
        selected_ids[batch.osm_type].add(ids)
    for batch in iter_versions([WAY]):
        selected_ids[NODE].add(opl.flatten_node_ids(batch.objects.filter(selected_ids[WAY].contains(batch.ids))))
    return selected_ids


def mark_nodes_inside(outline: shapely.Geometry, nodes: pa.Table | Mapping[str, np.ndarray]) -> np.ndarray:
    return shapely.intersects_xy(outline, np.asarray(nodes["lon_e7"]) / 1e7, np.asarray(nodes["lat_e7"]) / 1e7)


def find_boundary_outline(source: Source, name: str) -> shapely.MultiPolygon:
    """Return the outline of the boundary relation in `source` that has this `name`, or that is given as relation/ID."""
    with show_progress(f"Searching for the boundary {name}"):
        tags_by_key, members_by_key = {}, {}
        for batch in source.iter_current_objects([RELATION]):
            boundaries = batch.objects.filter(pc.match_substring_regex(batch.objects["tags"], "(^|,)boundary="))
            for index, tag_text in enumerate(boundaries["tags"].to_pylist()):
                tags, key = opl.parse_tags(tag_text), f"relation/{boundaries['id'][index]}"
                names = [key, *(value for tag_key, value in tags.items() if _NAME_KEY.fullmatch(tag_key))]
                if name.strip().casefold() in map(str.casefold, names):
                    tags_by_key[key], members_by_key[key] = tags, opl.parse_members(boundaries[index : index + 1])
        members = members_by_key[select_boundary(name, tags_by_key)]
        is_ring = (pc.field("member_type") == WAY) & pc.field("role").isin(["outer", "inner", ""])
        outline = _build_enclosed_area(source, members.filter(is_ring)["member_id"].to_numpy())
    if outline.is_empty:
        raise OsmqError(f"the boundary {name} is incomplete in this file. Give a box or a polygon file instead.")
    return convert_to_multipolygon(outline)


def _build_enclosed_area(source: Source, way_ids: np.ndarray) -> shapely.Geometry:
    """Return the area that the ways enclose. It is empty if one of them is missing or clipped."""
    way_tables = [batch.objects.filter(np.isin(batch.ids, way_ids)) for batch in source.iter_current_objects([WAY])]
    if not 0 < sum(map(len, way_tables)) == len(set(way_ids)):
        return shapely.Polygon()
    ways = pa.concat_tables(way_tables)
    with closing(NodePositions()) as positions:
        for batch in source.iter_current_objects([NODE]):
            positions.add(batch.objects.filter(np.isin(batch.ids, opl.flatten_node_ids(ways))))
        lines, areas, issues = build_way_geometry(ways, positions)
    if "clipped" in issues:
        return shapely.Polygon()
    return shapely.build_area(shapely.union_all([*lines, *shapely.boundary(areas)]))
