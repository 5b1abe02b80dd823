"""Counts the routing findings that an extract's edge causes: those of a cut map that the whole map lacks."""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import shapely
from common import create_argument_parser, create_temporary_database

from osmq import pipeline
from osmq.cli.output import print_table
from osmq.db import Database, connect
from osmq.db.tables.routing import routing_faults
from osmq.ingest.osm.load import load_map

BOXES = {
    "london-camden-2021.osm.pbf": "-0.17,51.525,-0.125,51.555",
    "malta-2016.osm.pbf": "14.44,35.86,14.51,35.92",
}


def cut_map(path: Path, box: str, output_directory: Path) -> dict[str, Path]:
    """Return the extracts of `box` by strategy. That of osmium-tool 1.15 named simple omits some ways at the edge."""
    paths = {name: output_directory / f"{name}.osm.pbf" for name in ("complete_ways", "clipped", "simple")}
    nodes_path, ways_path = output_directory / "nodes.osm.pbf", output_directory / "ways.osm.pbf"
    for arguments in (
        *(["extract", "-b", box, "-s", name, "-o", paths[name], path] for name in ("complete_ways", "simple")),
        ["cat", "-t", "node", "-o", nodes_path, paths["simple"]],
        ["cat", "-t", "way", "-t", "relation", "-o", ways_path, paths["complete_ways"]],
        ["merge", "-o", paths["clipped"], nodes_path, ways_path],
    ):
        subprocess.run(["osmium", *arguments], check=True)
    return paths


@contextmanager
def open_scored_map(path: Path) -> Iterator[Database]:
    with create_temporary_database() as url, connect(url) as db:
        load_map(db, [path])
        pipeline.ensure_stage_current(db, "routing")
        yield db


def count_new_findings(whole_db: Database, cut_path: Path) -> dict[str, int]:
    """Count the cut map's findings. The whole map is an extract too, so it is no reference near its own edge."""
    whole_extents = shapely.union_all(shapely.from_wkb(whole_db.read_columns(routing_faults)["extent"]))
    with open_scored_map(cut_path) as db:
        gaps = shapely.from_wkb([row["gap"] for row in db.fetch_rows("osmq_internal.grouped_routing_faults")])
    new_gaps = shapely.set_srid(gaps[~shapely.intersects(whole_extents, gaps)], 4326)
    undecided_count = sum(whole_db.call_function("osmq.is_near_edge", gap) for gap in new_gaps)
    return {"findings": len(gaps), "new": len(new_gaps) - undecided_count, "at_edge_of_whole_map": undecided_count}


def main() -> None:
    directory = create_argument_parser(__doc__).parse_args().shared / "data" / "osm"
    rows = []
    for name, box in BOXES.items():
        with open_scored_map(directory / name) as whole_db, tempfile.TemporaryDirectory() as output_directory:
            for strategy, path in cut_map(directory / name, box, Path(output_directory)).items():
                rows.append({"map": name, "strategy": strategy} | count_new_findings(whole_db, path))
    print_table(rows)


if __name__ == "__main__":
    main()
