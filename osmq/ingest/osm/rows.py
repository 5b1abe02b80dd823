"""Converts batches of current objects to rows of the map's tables."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely
from sqlalchemy import Table

from osmq.db.tables import map as tables
from osmq.ingest.osm import opl
from osmq.ingest.osm.geometry import NodePositions, build_way_geometry
from osmq.ingest.osm.opl import NODE, WAY, Batch

type TableRows = tuple[Table, dict[str, Any]]

_WKB_POINT = np.dtype([("byte_order", "u1"), ("type", "<u4"), ("x", "<f8"), ("y", "<f8")])


class MapRowBuilder:
    """Builds rows from sorted batches, and accumulates the counts of osmq.coverage."""

    def __init__(self, positions: NodePositions) -> None:
        self._positions = positions
        self.counts: Counter[str] = Counter()
        self.way_with_geometry_count = 0
        self.last_edited_at: datetime | None = None

    def build_rows(self, batch: Batch) -> Iterator[TableRows]:
        objects = batch.objects
        if not len(objects):
            return
        self.last_edited_at = find_last_edit_time(objects, self.last_edited_at)
        if batch.osm_type == NODE:
            yield from self._build_node_rows(objects)
        elif batch.osm_type == WAY:
            yield self._build_way_rows(objects)
        else:
            self.counts["relations"] += len(objects)
            tags = opl.convert_tags_to_json(objects["tags"])
            yield tables.relations, _select_metadata(objects, "relation_id") | {"tags": tags}
            members = opl.parse_members(objects)
            yield tables.relation_members, dict(zip(members.column_names, members.columns, strict=True))

    def _build_node_rows(self, nodes: pa.Table) -> Iterator[TableRows]:
        if invalid_count := nodes["lon_e7"].null_count:
            self.counts["nodes_without_position"] += invalid_count
            nodes = nodes.filter(nodes["lon_e7"].is_valid())
        self.counts["nodes"] += len(nodes)
        self._positions.add(nodes)
        yield tables.nodes, _select_metadata(nodes, "node_id") | {"lon_e7": nodes["lon_e7"], "lat_e7": nodes["lat_e7"]}
        if len(tagged_nodes := nodes.filter(pc.not_equal(nodes["tags"], ""))):
            tags = opl.convert_tags_to_json(tagged_nodes["tags"])
            yield tables.points, {"node_id": tagged_nodes["id"], "tags": tags, "geom": _encode_points(tagged_nodes)}

    def _build_way_rows(self, ways: pa.Table) -> TableRows:
        lines, areas, issues = build_way_geometry(ways, self._positions)
        self.counts["ways"] += len(ways)
        self.counts.update(f"ways_{issue}" for issue in issues[issues.astype(bool)])
        self.way_with_geometry_count += int((shapely.is_geometry(lines) | shapely.is_geometry(areas)).sum())
        return tables.ways, _select_metadata(ways, "way_id") | {
            "flaw": issues,
            "tags": opl.convert_tags_to_json(ways["tags"]),
            "node_ids": ways["node_ids"].fill_null([]),
            "line": shapely.to_wkb(lines),
            "area": shapely.to_wkb(areas),
        }


def find_last_edit_time(objects: pa.Table, minimum: datetime | None) -> datetime | None:
    return max(filter(None, (minimum, pc.max(objects["edited_at"]).as_py())), default=None)


def _select_metadata(objects: pa.Table, id_column: str) -> dict[str, Any]:
    return {id_column: objects["id"]} | {name: objects[name] for name in ("edited_at", "version", "uid")}


def _encode_points(nodes: pa.Table) -> pa.Array:
    wkb = np.ones(len(nodes), _WKB_POINT)  # 1 is the code of both little-endian and Point.
    wkb["x"], wkb["y"] = nodes["lon_e7"].to_numpy() / 1e7, nodes["lat_e7"].to_numpy() / 1e7
    return pa.Array.from_buffers(pa.binary(wkb.itemsize), len(wkb), [None, pa.py_buffer(wkb.view(np.uint8))])
