"""What the benchmarks share: databases, timing, larger inputs and the peer."""

import argparse
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import psutil

from osmq.db import Database
from osmq.db.connection import connect_to_embedded_server, create_database, drop_database, replace_url_parts

CACHE_DIRECTORY = Path(tempfile.gettempdir(), "osmq-benchmarks")


class Sample(NamedTuple):
    time: float
    busy_cpu: float
    server_cpu: float
    megabytes: float


@dataclass(frozen=True)
class Cost:
    """Memory is that of a command with its child processes. CPU time is the whole machine's, so the server counts."""

    samples: list[Sample]

    @property
    def seconds(self) -> float:
        return self.samples[-1].time - self.samples[0].time

    @property
    def cpu_seconds(self) -> float:
        return self.samples[-1].busy_cpu - self.samples[0].busy_cpu

    def to_row(self) -> dict[str, float]:
        server_cores = (self.samples[-1].server_cpu - self.samples[0].server_cpu) / self.seconds
        peak = round(max(sample.megabytes for sample in self.samples))
        return {
            "seconds": self.seconds,
            "cores": self.cpu_seconds / self.seconds,
            "in_server": server_cores,
            "peak_mb": peak,
        }


def create_argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("shared", type=Path, help="the directory that holds data/ and tools/")
    return parser


def get_cached_file(name: str, write: Callable[[Path], object]) -> Path:
    """Return the cached file or directory `name`, which `write(path)` creates on first use."""
    target = CACHE_DIRECTORY / name
    if not target.exists():
        CACHE_DIRECTORY.mkdir(exist_ok=True)
        temporary_path = target.with_name(f"partial-{os.getpid()}-{name}")
        write(temporary_path)
        temporary_path.replace(target)
    return target


def create_tiled_extract(shared: Path, name: str, copies: int, directory: str = "osm") -> Path:
    """Return `copies` adjacent copies of the extract `name`: for time and memory, never for accuracy."""
    command = sys.executable, shared / "tools" / "tile_extract.py", shared / "data" / directory / name
    return get_cached_file(
        f"{copies}x-{name}", lambda target: subprocess.run([*command, target, str(copies)], check=True)
    )


@contextmanager
def create_temporary_database() -> Iterator[str]:
    """Yield the URL of a new database with PostGIS, on the embedded server."""
    name = f"osmq_benchmark_{secrets.token_hex(4)}"
    with connect_to_embedded_server() as maintenance_db:
        create_database(maintenance_db, name)
        try:
            url = replace_url_parts(maintenance_db.url, name)
            with Database(url) as db:
                db.connection.execute("CREATE EXTENSION postgis")
            yield url
        finally:
            drop_database(maintenance_db, name)


def run_osmq(url: str, *arguments: object) -> Cost:
    return measure_command([sys.executable, "-m", "osmq", *arguments], url)


def run_osm2pgsql(path: Path) -> Cost:
    """Measure the peer's load of a snapshot into a new database on the same server."""
    if not shutil.which("osm2pgsql"):
        sys.exit("This compares with osm2pgsql. Install it first, for example: apt-get install osm2pgsql")
    style = Path(__file__).with_name("osm2pgsql.lua")
    with create_temporary_database() as url:
        return measure_command(
            ["osm2pgsql", "--slim", "--output=flex", f"--style={style}", f"--database={remove_password(url)}", path],
            url,
        )


def measure_command(command: Sequence[object], url: str) -> Cost:
    def take_sample() -> Sample:
        memory = 0
        with suppress(psutil.Error):
            memory = sum(item.memory_info().rss for item in (process, *process.children(recursive=True)))
        return Sample(time.time(), _get_machine_cpu_seconds(), get_server_cpu_seconds(server), memory / 1e6)

    def sample_until_exit() -> None:
        while not has_ended.wait(0.1 if len(samples) < 20 else 0.5):
            samples.append(take_sample())

    with Database(url) as db:
        server = psutil.Process(db.connection.info.backend_pid).parent()
    samples = [Sample(time.time(), _get_machine_cpu_seconds(), get_server_cpu_seconds(server), 0)]
    has_ended = threading.Event()
    with tempfile.TemporaryFile() as output, ThreadPoolExecutor(1) as executor:
        child = subprocess.Popen(list(map(str, command)), stdout=output, stderr=output, env=build_environment(url))
        process = psutil.Process(child.pid)
        executor.submit(sample_until_exit)
        status = child.wait()
        last = Sample(time.time(), _get_machine_cpu_seconds(), get_server_cpu_seconds(server), 0)
        has_ended.set()
        if status:
            output.seek(0)
            sys.exit(output.read().decode())
    return Cost([*(item for item in samples if item.time < last.time), last])


@contextmanager
def run_in_background(url: str, *arguments: str) -> Iterator[subprocess.Popen[str]]:
    command = [sys.executable, "-m", "osmq", *arguments]
    with subprocess.Popen(
        command, env=build_environment(url), text=True, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


def build_environment(url: str) -> dict[str, str]:
    # Other users can read a command line, but not an environment.
    return os.environ | {"OSMQ_DB": url, "PGPASSWORD": urlsplit(url).password or "", "OSMQ_TOKEN": ""}


def get_server_cpu_seconds(server: psutil.Process) -> float:
    """Return the CPU time of the server's running and ended processes."""
    total = sum(server.cpu_times()[:4])
    for child in server.children():
        with suppress(psutil.Error):
            total += sum(child.cpu_times()[:2])
    return total


def _get_machine_cpu_seconds() -> float:
    times = psutil.cpu_times()
    return times.user + times.nice + times.system


def remove_password(url: str) -> str:
    return url.replace(f":{urlsplit(url).password}@", "@")
