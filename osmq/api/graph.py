"""Builds a NetworkX graph with the attributes that OSMnx expects."""

import numpy as np
import shapely

from osmq.db import Database
from osmq.db.tables import map as tables
from osmq.errors import OsmqError, UsageError
from osmq.network import MODES
from osmq.network.graph import expand_ranges, split_ways

try:
    import networkx as nx
    from pyproj import Geod
except ImportError as error:
    raise OsmqError("this needs NetworkX and GeoPandas. Install them with: pip install 'osmq[analysis]'") from error


def build_graph(db: Database, mode: str, area: shapely.Geometry | None) -> nx.MultiDiGraph:
    """Return a graph of junctions and way ends, with an edge per allowed direction. `length` is in metres."""
    if mode not in MODES:
        raise UsageError(f"mode is {mode!r}; expected one of {', '.join(MODES)}.")
    graph = nx.MultiDiGraph(crs="epsg:4326", simplified=True, created_with="osmq")
    if not (ways := db.execute_script("districts/list_graph_ways", mode=mode, area=area)):
        return graph
    way_indices = np.repeat(np.arange(len(ways)), [len(way["node_ids"]) for way in ways])
    node_ids = np.concatenate([way["node_ids"] for way in ways])
    is_distinct = np.append(True, (np.diff(node_ids) != 0) | (np.diff(way_indices) != 0))
    way_indices, node_ids = way_indices[is_distinct], node_ids[is_distinct]
    nodes = db.read_columns(tables.nodes, np.unique(node_ids), ["node_id", "lon_e7", "lat_e7"])
    indices = np.searchsorted(nodes["node_id"], node_ids).clip(max=len(nodes["node_id"]) - 1)
    coordinates = np.column_stack([nodes["lon_e7"], nodes["lat_e7"]])[indices] / 1e7
    is_located = nodes["node_id"][indices] == node_ids
    edge_vertices, _ = split_ways(way_indices, node_ids, is_located, np.zeros(len(node_ids), bool))

    offsets_m = np.append(0, np.cumsum(Geod(ellps="WGS84").line_lengths(*coordinates.T)))
    lengths_m = np.diff(offsets_m[edge_vertices]).ravel()
    counts = edge_vertices[:, 1] - edge_vertices[:, 0] + 1
    line_coordinates = coordinates[expand_ranges(edge_vertices[:, 0], counts)]
    lines = shapely.linestrings(line_coordinates, indices=np.repeat(np.arange(len(counts)), counts))

    ids, first_indices, street_counts = np.unique(node_ids[edge_vertices], return_index=True, return_counts=True)
    positions = coordinates[edge_vertices.ravel()[first_indices]].tolist()
    for node_id, (x, y), street_count in zip(ids.tolist(), positions, street_counts.tolist(), strict=True):
        graph.add_node(node_id, x=x, y=y, street_count=street_count)
    edges = node_ids[edge_vertices].tolist(), way_indices[edge_vertices[:, 0]], lengths_m.tolist(), lines
    for (start, end), way_index, length_m, line, reversed_line in zip(*edges, shapely.reverse(lines), strict=True):
        way = ways[way_index]
        attributes = way["tags"] | {"osmid": way["way_id"], "oneway": way["oneway"] != 0, "length": length_m}
        if way["oneway"] >= 0:
            graph.add_edge(start, end, **attributes, reversed=False, geometry=line)
        if way["oneway"] <= 0:
            graph.add_edge(end, start, **attributes, reversed=True, geometry=reversed_line)
    return graph
