"""Compares the district figures with OSMnx, and read_view with geopandas.read_postgis.

python benchmarks/analysts.py osmnx DATABASE MAP.osm.pbf    # DATABASE holds that map; needs OSMnx
python benchmarks/analysts.py frames DATABASE ROW_COUNT
"""

import sys
import tempfile
import time
from itertools import count, groupby
from pathlib import Path

import geopandas
import osmium
import sqlalchemy
lazy import networkx as nx
lazy import osmnx

import osmq
from osmq.db import connect


def write_roads(map_path: str, xml_path: Path, classes: set[str]) -> None:
    """OSMnx refuses a way with missing nodes, so each run of located nodes is written as a way."""
    way_ids = count(1)
    with osmium.BackReferenceWriter(xml_path, ref_src=map_path) as writer:
        for way in osmium.FileProcessor(map_path).with_locations():
            if way.is_way() and way.tags.get("highway") in classes and way.tags.get("area") != "yes":
                for is_located, nodes in groupby(way.nodes, lambda node: node.location.valid()):
                    if is_located and len(node_ids := [node.ref for node in nodes]) > 1:
                        writer.add_way(way.replace(id=next(way_ids), nodes=node_ids))


def compare_with_osmnx(database: str, map_path: str) -> None:
    """OSMnx builds its own graph from the file's roads, so only the list of highway classes is shared."""
    with osmq.connect(database) as region, connect(database) as db, tempfile.TemporaryDirectory() as directory:
        figures = db.fetch_row("osmq_internal.region_quality")
        classes = set(region.read_view("roads", columns=["highway"])["highway"])
        xml_path = Path(directory, "roads.osm")
        write_roads(map_path, xml_path, classes)
        osmnx.settings.useful_tags_way += ["surface"]
        edges = osmnx.graph_to_gdfs(
            osmnx.convert.to_undirected(osmnx.graph_from_xml(xml_path, simplify=False, retain_all=True)), nodes=False
        )
        length_m = edges["length"].sum()
        print(f"road_km: osmq {figures['road_km']:.2f}, OSMnx {length_m / 1000:.2f}")
        for key in ("surface", "maxspeed"):
            share = edges["length"][edges[key].notna()].sum() / length_m
            print(f"{key}_share: osmq {figures[f'{key}_share']:.4f}, OSMnx {share:.4f}")
        graph = region.to_networkx("car")
        length_m = osmnx.basic_stats(graph)["street_length_total"]
        main_graph = osmnx.convert.to_undirected(graph).subgraph(max(nx.weakly_connected_components(graph), key=len))
        print(f"car_km: osmq {figures['car_km']:.2f}, OSMnx on to_networkx {length_m / 1000:.2f}")
        print(
            f"car_main_share: osmq {figures['car_main_share']:.4f}, largest {main_graph.size('length') / length_m:.4f}"
        )
        dead_end_count = sum(degree == 1 for degree in osmnx.stats.count_streets_per_node(graph).values())
        print(f"car_dangling_ends: osmq {figures['car_dangling_ends']}, all dead ends {dead_end_count}")


def compare_frame_readers(database: str, row_count: str) -> None:
    """Both read a table that repeats the rows of osmq.roads. The CPU time is the client's."""
    with osmq.connect(database) as region, connect(database) as db:
        db.connection.execute(
            "CREATE UNLOGGED TABLE osmq_analysis.benchmark_roads AS WITH r AS MATERIALIZED (TABLE osmq.roads) "
            "SELECT r.* FROM r, generate_series(0, %s / (SELECT count(*) FROM r)) LIMIT %s",
            [int(row_count)] * 2,
        )
        engine = sqlalchemy.create_engine(db.url.replace("postgresql://", "postgresql+psycopg://"))
        readers = {
            "read_view": lambda: region.read_view("osmq_analysis.benchmark_roads"),
            "read_postgis": lambda: geopandas.read_postgis("SELECT * FROM osmq_analysis.benchmark_roads", engine),
        }
        try:
            region.read_view("coverage")  # Imports the modules.
            for name, read_frame in readers.items():
                started_at, cpu_started_at = time.monotonic(), time.process_time()
                frame = read_frame()
                seconds, cpu_seconds = time.monotonic() - started_at, time.process_time() - cpu_started_at
                print(f"{name}: {len(frame):,} rows, {seconds:.1f} s, {cpu_seconds:.1f} s of CPU", flush=True)
                del frame
        finally:
            db.connection.execute("DROP TABLE osmq_analysis.benchmark_roads")


if __name__ == "__main__":
    {"osmnx": compare_with_osmnx, "frames": compare_frame_readers}[sys.argv[1]](*sys.argv[2:])
