"""Compares the history load and the trust stage with osm2pgsql --slim on the history's last state."""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import create_argument_parser, create_temporary_database, create_tiled_extract, run_osm2pgsql, run_osmq

from osmq.cli.output import print_table
from osmq.db import Database


def write_last_state(history: Path, target: Path) -> Path:
    if not shutil.which("osmium"):
        sys.exit("This needs the osmium program. Install it first, for example: apt-get install osmium-tool")
    subprocess.run(["osmium", "time-filter", history, "--output", target], check=True)
    return target


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("--copies", type=int, default=10, help="of Albany")
    options = parser.parse_args()
    history = create_tiled_extract(options.shared, "albany-2018.osh.pbf", options.copies)
    with tempfile.TemporaryDirectory() as directory:
        peer_cost = run_osm2pgsql(write_last_state(history, Path(directory, "last.osm.pbf")))
    costs = {"osm2pgsql --slim, last state": peer_cost}
    with create_temporary_database() as url:
        costs["osmq ingest osm, history"] = run_osmq(url, "ingest", "osm", history)
        costs["osmq refresh trust"] = run_osmq(url, "refresh", "trust")
        costs["osmq trust roads"] = run_osmq(url, "trust", "roads")
        run_osmq(url, "refresh", "roadtype")
        costs["osmq evaluate trust"] = run_osmq(url, "evaluate", "trust")
        costs["osmq trust erase"] = run_osmq(url, "trust", "erase", 1, "--yes")
        with Database(url) as db:
            started_at = time.perf_counter()
            road_count = len(db.read_columns("osmq.road_trust")["way_id"])
            read_seconds = time.perf_counter() - started_at
    print_table(
        [
            {"command": name, **cost.to_row(), "time_ratio": cost.seconds / peer_cost.seconds}
            | {"cpu_ratio": cost.cpu_seconds / peer_cost.cpu_seconds}
            for name, cost in costs.items()
        ]
    )
    print(f"Reading all {road_count:,} rows of osmq.road_trust: {read_seconds:.1f} s")


if __name__ == "__main__":
    main()
