"""Kills osmq or its server at random moments, and checks that the next run recovers with nothing lost.

It uses a server of its own. As root on Linux it ends with a full disk, on a small tmpfs.
"""

import os
import random
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
from common import create_argument_parser
from diffs import cut_diff

from osmq.cli.output import print_table
from osmq.db import connect
from osmq.db.server import EmbeddedServer

DATES = [datetime(2017, month, 1, tzinfo=UTC) for month in (1, 3, 5, 7)]
VIEWS = ("roads", "buildings", "pois", "road_predictions", "reviews")


class SilentFileHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


def start_replication_server(history: Path, directory: Path) -> str:
    (directory / "000" / "000").mkdir(parents=True)
    for sequence, date in enumerate(DATES):
        for name in ("state.txt", f"000/000/{sequence:03}.state.txt"):
            (directory / name).write_text(f"sequenceNumber={sequence}\ntimestamp={date:%Y-%m-%dT%H\\:%M\\:%SZ}\n")
        cut_diff(history, directory / f"000/000/{sequence:03}.osc.gz", DATES[max(sequence - 1, 0)], date)
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SilentFileHandler, directory=str(directory)))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def start_osmq(*arguments: object) -> subprocess.Popen[str]:
    command = [sys.executable, "-m", "osmq", "--db", "faults", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def run_to_completion(*arguments: object) -> float:
    started, process = time.monotonic(), start_osmq(*arguments)
    stderr_text = process.communicate()[1]
    if process.returncode:
        sys.exit(f"osmq {arguments} failed:\n{stderr_text}")
    return time.monotonic() - started


def read_view_rows() -> dict[str, set[str]]:
    with connect("faults") as db:
        return {view: set(map(repr, db.fetch_rows(f"osmq.{view}"))) for view in VIEWS}


def kill_server() -> None:
    pid_file = EmbeddedServer().home / "cluster" / "data" / "postmaster.pid"
    postmaster = psutil.Process(int(pid_file.read_text().split()[0]))
    for process in (postmaster, *postmaster.children()):
        with suppress(psutil.NoSuchProcess):
            process.kill()


def run_fault_rounds(history: Path, directory: Path, count: int) -> None:
    """Each job starts from the same backup, and must end with the result of an uninterrupted run."""
    backup, url = directory / "start.backup", start_replication_server(history, directory / "diffs")
    run_to_completion("run", history, "--at", DATES[0].isoformat())
    run_to_completion("review", "dismissed", "--min-confidence", "0")
    run_to_completion("refresh")
    run_to_completion("db", "backup", backup)
    jobs = {
        "ingest": ("ingest", "osm", history),
        "update": ("update", "--server", url),
        "refresh": ("refresh", "roadtype", "--full"),
        "migration": ("status",),
    }

    def restore_initial_state(job: str) -> None:
        run_to_completion("db", "restore", backup, "--yes")
        if job == "migration":
            with connect("faults") as db:
                db.connection.execute("UPDATE osmq_data.installation SET digest = 'older'")

    seconds, expected = {}, {}
    for job, arguments in jobs.items():
        restore_initial_state(job)
        seconds[job], expected[job] = run_to_completion(*arguments), read_view_rows()

    rng, interrupted_counts = random.Random(0), Counter[tuple[str, str]]()
    for index in range(count):
        job, fault = list(jobs)[index % 4], ("kill osmq", "kill the server", "Ctrl-C")[index % 3]
        restore_initial_state(job)
        process = start_osmq(*jobs[job])
        time.sleep(rng.uniform(0.15, 0.95) * seconds[job])
        interrupted_counts[job, fault] += process.poll() is None
        if fault == "kill the server":
            kill_server()
        else:
            process.send_signal(signal.SIGKILL if fault == "kill osmq" else signal.SIGINT)
        process.communicate()
        run_to_completion(*jobs[job])
        if read_view_rows() != expected[job]:
            sys.exit(f"Round {index}: after '{fault}' during {job}, the results differ.")
    print_table(
        [{"job": job, "fault": fault, "interrupted": n} for (job, fault), n in sorted(interrupted_counts.items())]
    )
    print(f"{count} rounds recovered, with {len(expected['update']['reviews'])} reviews kept.")


def run_on_full_disk(history: Path, disk: Path) -> None:
    run_to_completion("ingest", "osm", history, "--at", DATES[0].isoformat())
    before = read_view_rows()
    with suppress(OSError), (disk / "filler").open("wb") as filler_file:
        while True:
            filler_file.write(bytes(1 << 16))
    process = start_osmq("run", history)
    print("On a full disk:", process.communicate()[1].splitlines()[-1])
    (disk / "filler").unlink()
    if not process.returncode or read_view_rows()["roads"] != before["roads"]:
        sys.exit("The full disk went unnoticed, or changed the map.")
    run_to_completion("run", history)
    print("With free space again, the run succeeded.")


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("--rounds", type=int, default=50)
    options = parser.parse_args()
    history = options.shared / "data" / "osm" / "cyberjaya-2017.osh.pbf"
    with tempfile.TemporaryDirectory() as name:
        directory, disk = Path(name), Path(name, "disk")
        disk.mkdir()
        has_disk = subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1500m", "osmq", disk]).returncode == 0
        os.environ["OSMQ_HOME"] = str(disk / "home")
        try:
            if options.rounds:
                run_fault_rounds(history, directory, options.rounds)
            if has_disk:
                run_to_completion("db", "url")
                run_to_completion("db", "drop", "--yes")
                run_on_full_disk(history, disk)
            else:
                print("The full disk was not tried: it needs the right to mount a tmpfs.")
        finally:
            EmbeddedServer().stop()
            if has_disk:
                subprocess.run(["umount", disk])


if __name__ == "__main__":
    main()
