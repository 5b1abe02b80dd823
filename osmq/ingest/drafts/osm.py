"""Draft objects from an editor's .osm file, in which new objects have negative ids."""

from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import pyarrow as pa
import shapely

from osmq.db import Database, Row
from osmq.errors import OsmqError
from osmq.ingest.drafts.draft import DraftObject, check_object_count, validate_draft
from osmq.ingest.osm import opl
from osmq.ingest.osm.file import RetryReadError
from osmq.ingest.osm.geometry import NodePositions, build_way_geometry
from osmq.ingest.osm.source import Source
lazy from osmq.db.tables import map as tables

_POSITION_COLUMNS = ["id", "lon_e7", "lat_e7"]


def read_osm_drafts(db: Database, path: Path) -> list[DraftObject]:
    """Return the new nodes, ways and multipolygons in drawing order, except the untagged parts of other objects."""
    objects = _read_objects(path)
    rows_by_type = {osm_type: table.to_pylist() for osm_type, table in objects.items()}
    nodes, ways, relations = (rows_by_type.get(osm_type, []) for osm_type in opl.OSM_TYPES)
    node_ids_by_way = {way["id"]: way["node_ids"] or [] for way in ways}
    way_node_ids = {node_id for node_ids in node_ids_by_way.values() for node_id in node_ids}
    ring_ids_by_relation = _find_new_multipolygons(objects[opl.RELATION]) if relations else {}
    ring_ids = {way_id for way_ids in ring_ids_by_relation.values() for way_id in way_ids}
    nodes = [node for node in nodes if node["id"] < 0 and (node["tags"] or node["id"] not in way_node_ids)]
    ways = [way for way in ways if way["id"] < 0 and (way["tags"] or way["id"] not in ring_ids)]
    relations = [relation for relation in relations if relation["id"] in ring_ids_by_relation]
    if not (nodes or ways or relations):
        raise OsmqError(f"{path.name} holds no new object. Editors give those negative ids until they are uploaded.")
    check_object_count(len(nodes) + len(ways) + len(relations), path.name)

    way_geometries = _build_way_geometries(db, objects, way_node_ids)
    existing_way_ids_by_new_node: dict[int, list[int]] = {}
    for way_id, node_ids in node_ids_by_way.items():
        for node_id in node_ids:
            if node_id < 0 < way_id:
                existing_way_ids_by_new_node.setdefault(node_id, []).append(way_id)

    def build_draft(osm_type: str, row: Row, geometry: shapely.Geometry | None, node_ids: list[int]) -> DraftObject:
        draft_id, tags = f"{osm_type}/{row['id']}", opl.parse_tags(row["tags"])
        if geometry is None:
            problem = "it has no extent, or parts of it are neither in the file nor on the map"
            return DraftObject(draft_id, tags, problem=problem)
        inserted_nodes: dict[str, list[int]] = {}
        for node_id in node_ids:
            for way_id in existing_way_ids_by_new_node.get(node_id, ()):
                inserted_nodes.setdefault(str(way_id), []).append(node_id)
        return validate_draft(DraftObject(draft_id, tags, geometry, node_ids, inserted_nodes))

    # Editors assign decreasing ids.
    drafts = [build_draft(opl.NODE, node, _build_point(node), [node["id"]]) for node in reversed(nodes)]
    drafts += (
        build_draft(opl.WAY, way, way_geometries[way["id"]], node_ids_by_way[way["id"]]) for way in reversed(ways)
    )
    for relation in reversed(relations):
        rings = [way_geometries.get(way_id) for way_id in ring_ids_by_relation[relation["id"]]]
        drafts.append(build_draft(opl.RELATION, relation, _build_area(rings), []))
    return drafts


def _read_objects(path: Path) -> dict[str, pa.Table]:
    """Return the file's objects by OSM type."""
    source = Source([path])
    batches = None
    while batches is None:
        with suppress(RetryReadError):
            batches = list(source.iter_current_objects())
    return {
        osm_type: pa.concat_tables(batch.objects for batch in batches if batch.osm_type == osm_type)
        for osm_type in {batch.osm_type for batch in batches}
    }


def _find_new_multipolygons(relations: pa.Table) -> dict[int, list[int]]:
    """Return the ids of the member ways by relation id."""
    way_ids_by_relation: dict[int, list[int]] = {
        row["id"]: []
        for row in relations.to_pylist()
        if row["id"] < 0 and opl.parse_tags(row["tags"]).get("type") == "multipolygon"
    }
    for member in opl.parse_members(relations).to_pylist() if way_ids_by_relation else ():
        if member["relation_id"] in way_ids_by_relation and member["member_type"] == opl.WAY:
            way_ids_by_relation[member["relation_id"]].append(member["member_id"])
    return way_ids_by_relation


def _build_way_geometries(
    db: Database, objects: dict[str, pa.Table], node_ids: set[int]
) -> dict[int, shapely.Geometry | None]:
    """Return each way's geometry by id, or None if one of its nodes is neither in the file nor on the map."""
    if opl.WAY not in objects:
        return {}
    with closing(NodePositions()) as positions:
        positions.add(pa.concat_tables(_iter_node_positions(db, objects.get(opl.NODE), node_ids)).sort_by("id"))
        lines, areas, issues = build_way_geometry(objects[opl.WAY], positions)
    geometries = np.where(shapely.is_missing(areas), lines, areas)
    geometries[issues == "clipped"] = None
    return dict(zip(objects[opl.WAY]["id"].to_pylist(), geometries, strict=True))


def _iter_node_positions(db: Database, file_nodes: pa.Table | None, node_ids: set[int]) -> Iterator[pa.Table]:
    """Yield the positions of `file_nodes`, and then those of the remaining `node_ids` from the map."""
    if file_nodes is not None:
        yield file_nodes.select(_POSITION_COLUMNS)
        node_ids = node_ids - set(file_nodes["id"].to_pylist())
    map_node_ids = [node_id for node_id in node_ids if node_id > 0]
    columns = db.read_columns(tables.nodes, map_node_ids, ["node_id", "lon_e7", "lat_e7"])
    yield pa.table(list(columns.values()), _POSITION_COLUMNS)


def _build_point(node: Row) -> shapely.Point | None:
    return None if node["lon_e7"] is None else shapely.Point(node["lon_e7"] / 1e7, node["lat_e7"] / 1e7)


def _build_area(rings: list[shapely.Geometry | None]) -> shapely.Geometry | None:
    if any(ring is None for ring in rings):
        return None
    return shapely.build_area(shapely.union_all([ring.boundary if ring.area else ring for ring in rings if ring]))
