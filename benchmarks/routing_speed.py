"""Measures the CPU time of the routing, edits and trust stages: for a whole map, and for diffs of several sizes."""

import resource
import tempfile
import time
from itertools import islice
from pathlib import Path

import psutil
from common import create_argument_parser, create_temporary_database, create_tiled_extract
from edits_diff import write_diff

from osmq import pipeline
from osmq.cli.output import print_table
from osmq.db import Database, batches, connect
from osmq.evaluation.edits.mutations import MUTATIONS, mutate_objects
from osmq.ingest import changes
from osmq.ingest.osm.load import load_map

STAGE_NAMES = ("routing", "edits", "trust")
EDIT_COUNTS = (1, 10, 100)


def measure_stages(db: Database) -> dict[str, float]:
    """Return each stage's CPU seconds in this process and in its server process."""
    backend, row = psutil.Process(db.connection.info.backend_pid), {}
    for name in STAGE_NAMES:
        start_seconds = time.process_time() + sum(backend.cpu_times()[:2])
        pipeline.ensure_stage_current(db, name)
        row[name] = time.process_time() + sum(backend.cpu_times()[:2]) - start_seconds
    return row | {"peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024}


def measure_map(path: Path, directory: Path) -> list[dict[str, object]]:
    with create_temporary_database() as url, connect(url) as db:
        load_map(db, [path])
        db.connection.execute("SET max_parallel_workers_per_gather = 0")
        rows = [{"map": path.name, "edit_count": "all"} | measure_stages(db)]
        hosts = db.execute_script("evaluation/edits_list_map_hosts", max_count=3000)
        mutations = mutate_objects(hosts, MUTATIONS, sum(EDIT_COUNTS))
        for count in EDIT_COUNTS:
            changes.load_files(db, [write_diff(db, list(islice(mutations, count)), directory / f"{count}.osc")])
            rows.append({"map": path.name, "edit_count": count} | measure_stages(db))
    return rows


def main() -> None:
    shared = create_argument_parser(__doc__).parse_args().shared
    # Batches must run in this process to be counted.
    batches._iter_worker_results = batches._iter_in_process_results
    # The first map also pays for the imports.
    names = "darmstadt-2020", "london-camden-2021", "malta-2016", "liechtenstein-2022"
    paths = [shared / "data" / "osm" / f"{name}.osm.pbf" for name in names]
    paths.append(create_tiled_extract(shared, paths[-1].name, 12))
    with tempfile.TemporaryDirectory() as directory:
        print_table([row for path in paths for row in measure_map(path, Path(directory))])


if __name__ == "__main__":
    main()
