"""Checks `osmq regions run` on Dask workers in separate network namespaces, and kills two of them. Needs root.

Each machine has its own namespace, host name and OSMQ_HOME. No link leads out of them. The head runs the scheduler, the
collecting database, and a web server with the example extract and its diffs. The regions are two overlapping parts.
"""

import gzip
import json
import os
import secrets
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import osmium

from osmq import paths
from osmq.db.binaries import get_binary_path

EXTRACT = paths.PACKAGE_DIRECTORY.parent / "examples" / "helsinki.osm.pbf"
AREAS = {"west": "24.9351,60.1641,24.9465,60.1792", "east": "24.9420,60.1641,24.9535,60.1792"}
HOSTS = ("head", "worker1", "worker2", "worker3")
HEAD_ADDRESS = "10.213.0.1"
SCHEDULER = f"tcp://{HEAD_ADDRESS}:8786"
WEB_SERVER = f"http://{HEAD_ADDRESS}:8000"


@dataclass
class Machine:
    host: str
    namespace: str
    address: str
    home: Path

    def start_process(self, *arguments: object, **options: Any) -> subprocess.Popen[str]:
        """Start `python -m ARGUMENTS` on this machine."""
        isolation = ["ip", "netns", "exec", self.namespace, "unshare", "--uts"]
        shell = ["sh", "-c", f'hostname {self.host} && exec "$@"', "sh"]
        environment = {name: value for name, value in os.environ.items() if not name.startswith("OSMQ_")}
        environment |= {"OSMQ_HOME": str(self.home), "no_proxy": "*"}
        command = [*isolation, *shell, sys.executable, "-m", *map(str, arguments)]
        return subprocess.Popen(command, env=environment, text=True, **options)

    def start_worker(self) -> None:
        options = f"--host={self.address}", "--nthreads=1", "--no-dashboard"
        self.start_process("dask", "worker", SCHEDULER, *options, stderr=(self.home / "worker.log").open("a"))

    def run_osmq(self, *arguments: object) -> str:
        process = self.start_process("osmq", *arguments, stdout=subprocess.PIPE)
        output = process.communicate()[0]
        check_condition(not process.returncode, f"osmq {' '.join(map(str, arguments[:2]))} succeeds", is_logged=False)
        return output

    def kill_processes(self) -> None:
        """Kill everything in the namespace, including PostgreSQL, as a power failure does."""
        while process_ids := subprocess.check_output(["ip", "netns", "pids", self.namespace]).split():
            for process_id in process_ids:
                with suppress(ProcessLookupError):
                    os.kill(int(process_id), signal.SIGKILL)


def check_condition(condition: object, description: str, is_logged: bool = True) -> None:
    if not condition:
        sys.exit(f"FAILED: {description}")
    if is_logged:
        print(f"ok: {description}", flush=True)


def run_ip(arguments: str) -> None:
    subprocess.run(["ip", *arguments.split()], check=True)


@contextmanager
def create_machines(directory: Path) -> Iterator[dict[str, Machine]]:
    binary_prefix, prefix = get_binary_path("postgres").parents[1], f"osmq-{secrets.token_hex(3)}"
    machines = {}
    with ExitStack() as cleanups:
        for index, host in enumerate(HOSTS, 1):
            machine = machines[host] = Machine(host, f"{prefix}-{host}", f"10.213.0.{index}", directory / host)
            machine.home.mkdir(0o755)
            (machine.home / binary_prefix.name).symlink_to(binary_prefix)
            run_ip(f"netns add {machine.namespace}")
            cleanups.callback(run_ip, f"netns delete {machine.namespace}")
            cleanups.callback(machine.kill_processes)
            if host == "head":
                run_ip(f"-n {machine.namespace} link add name eth0 type bridge")
            else:
                run_ip(f"-n {prefix}-head link add name {host} type veth peer name eth0 netns {machine.namespace}")
                run_ip(f"-n {prefix}-head link set dev {host} master eth0 up")
            for command in (f"address add {machine.address}/24 dev eth0", "link set dev eth0 up", "link set dev lo up"):
                run_ip(f"-n {machine.namespace} {command}")
        yield machines


def publish_state(web_directory: Path, sequence: int, diff: bytes) -> None:
    (diff_directory := web_directory / "000" / "000").mkdir(parents=True, exist_ok=True)
    (diff_directory / f"{sequence:03}.osc.gz").write_bytes(gzip.compress(diff))
    for path in (diff_directory / f"{sequence:03}.state.txt", web_directory / "state.txt"):
        path.write_text(f"sequenceNumber={sequence}\ntimestamp=2026-01-{sequence:02}T00\\:00\\:00Z\n")


def publish_extract(web_directory: Path) -> None:
    publish_state(web_directory, 1, b"")
    header = osmium.io.Header()
    header.set("osmosis_replication_base_url", WEB_SERVER)
    header.set("osmosis_replication_sequence_number", "1")
    with osmium.SimpleWriter(str(web_directory / EXTRACT.name), header=header) as writer:
        osmium.apply(str(EXTRACT), writer)


def publish_confirmed_edits(head: Machine, web_directory: Path, sequence: int) -> None:
    """Export the confirmed findings for JOSM, and publish the result as if a mapper had uploaded it."""
    head.run_osmq("export", path := head.home / f"confirmed{sequence}.osm")
    root = ElementTree.Element("osmChange", version="0.6")
    modified = ElementTree.SubElement(root, "modify")
    for element in ElementTree.parse(path).findall("*[@action='modify']"):
        element.set("version", str(int(element.attrib["version"]) + 1))
        modified.append(element)
    publish_state(web_directory, sequence, ElementTree.tostring(root))


def fetch_findings(machine: Machine, status: str, database: str = "osmq") -> dict[int, dict[str, Any]]:
    output = machine.run_osmq("--db", database, "findings", "--status", status, "--limit", 0, "--json")
    return {row["finding_id"]: row for row in json.loads(output)}


def fetch_regions(head: Machine) -> dict[str, dict[str, Any]]:
    return {row["name"]: row for row in json.loads(head.run_osmq("regions", "list", "--json"))}


def run_checks(machines: dict[str, Machine], directory: Path) -> None:
    head, web_directory, list_path = machines["head"], directory / "web", directory / "regions.toml"
    publish_extract(web_directory)
    list_path.write_text(
        "".join(f'[{n}]\nmap = "{WEB_SERVER}/{EXTRACT.name}"\narea = "{a}"\n' for n, a in AREAS.items())
    )
    head.start_process("http.server", f"--bind={HEAD_ADDRESS}", "-d", web_directory, 8000, stderr=subprocess.DEVNULL)
    head.start_process("dask", "scheduler", f"--host={HEAD_ADDRESS}", "--no-dashboard", stderr=subprocess.DEVNULL)
    for host in ("worker1", "worker2"):
        machines[host].start_worker()
    run_arguments = "regions", "run", list_path, "--scheduler", SCHEDULER, "--worker-timeout", "30s"

    process = head.start_process("osmq", *run_arguments)
    while "Loading" not in (machines["worker1"].home / "worker.log").read_text() and process.poll() is None:
        time.sleep(0.1)
    machines["worker1"].kill_processes()
    machines["worker3"].start_worker()
    check_condition(process.wait() == 0, "the first run survives a worker that is killed during its load")
    regions, findings = fetch_regions(head), fetch_findings(head, "open")
    copy_count = sum(region["open_findings"] for region in regions.values())
    check_condition(
        copy_count > len(findings), f"{copy_count} findings of two extracts are collected as {len(findings)}"
    )

    first_id, second_id, dismissed_id, *_ = (
        finding_id
        for finding_id, row in findings.items()
        if len(row["edits"]) == 1 and row["osm_type"] == "node" and row["lon"] < 24.941
    )
    head.run_osmq("review", dismissed_id, "dismissed")
    head.run_osmq("review", first_id, "confirmed")
    publish_confirmed_edits(head, web_directory, 2)
    print(head.run_osmq(*run_arguments))
    hosts = {name: region["host"] for name, region in fetch_regions(head).items()}
    check_condition(hosts == {name: region["host"] for name, region in regions.items()}, "each region keeps its worker")
    check_condition(
        first_id in fetch_findings(head, "fixed"), "a diff made from the collection's export fixes a finding"
    )

    head.run_osmq("review", second_id, "confirmed")
    publish_confirmed_edits(head, web_directory, 3)
    machines[hosts["west"]].kill_processes()
    print(head.run_osmq(*run_arguments))
    west, fixed_findings = fetch_regions(head)["west"], fetch_findings(head, "fixed")
    check_condition(west["host"] != hosts["west"], f"west moves from the killed {hosts['west']} to {west['host']}")
    check_condition(
        {first_id, second_id} <= fixed_findings.keys(), "it closes what was fixed before and during the move"
    )
    check_condition(fixed_findings[second_id]["first_seen"] == findings[second_id]["first_seen"], "dates are kept")
    dismissed_findings = fetch_findings(machines[west["host"]], "dismissed", west["database_name"])
    check_condition(dismissed_id in dismissed_findings, "the rebuilt region has the earlier review")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory:
        Path(temporary_directory).chmod(0o755)
        with create_machines(Path(temporary_directory)) as all_machines:
            run_checks(all_machines, Path(temporary_directory))
