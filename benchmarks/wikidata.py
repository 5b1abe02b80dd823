"""Compares the dump reader with a loop of gzip and json.loads, on the same files in the same run."""

import gzip
import json
import tempfile
import time
from collections import Counter, deque
from collections.abc import Callable
from pathlib import Path

from common import create_argument_parser, create_temporary_database, run_osmq

from osmq.cli.output import print_table
from osmq.ingest.wikidata.dump import iter_line_batches
from osmq.ingest.wikidata.json_entities import parse_lines

_SAMPLE_COPY_COUNT = 25


def read_with_json_loads(path: Path) -> None:
    with gzip.open(path) as file:
        for line in file:
            if len(line) > 3:
                json.loads(line.rstrip(b",\n"))


def read_with_osmq(path: Path) -> None:
    for batch in iter_line_batches(path, Counter()):
        deque(parse_lines(batch, Counter()), maxlen=0)


def measure_cpu_seconds(read_file: Callable[[Path], None], path: Path) -> float:
    start_time = time.process_time()
    read_file(path)
    return time.process_time() - start_time


def compare_readers(path: Path) -> dict[str, object]:
    loop_seconds, osmq_seconds = (measure_cpu_seconds(read, path) for read in (read_with_json_loads, read_with_osmq))
    with gzip.open(path) as file:
        megabytes = file.seek(0, 2) / 1e6
    rates = {"loop MB/s": round(megabytes / loop_seconds), "osmq MB/s": round(megabytes / osmq_seconds)}
    return {"file": path.name, "MB": round(megabytes), **rates, "ratio": loop_seconds / osmq_seconds}


def main() -> None:
    directory = create_argument_parser(__doc__).parse_args().shared / "data" / "etymology"
    rows = []
    with tempfile.TemporaryDirectory() as scratch_directory:
        for sample_path in sorted(directory.glob("dump-sample-*.json.gz")):
            path = Path(scratch_directory, f"{_SAMPLE_COPY_COUNT}x-{sample_path.name}")
            path.write_bytes(sample_path.read_bytes() * _SAMPLE_COPY_COUNT)
            rows.append(compare_readers(path))
    print_table([*rows, compare_readers(directory / "persons.jsonl.gz")])
    with create_temporary_database() as url:
        run_osmq(url, "status")
        cost = run_osmq(url, "ingest", "wikidata", directory / "persons.jsonl.gz")
    print()
    print_table([{"command": "osmq ingest wikidata persons.jsonl.gz", **cost.to_row()}])


if __name__ == "__main__":
    main()
