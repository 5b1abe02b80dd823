"""Times the commands. Each function yields (name, figures)."""

import tempfile
from importlib.util import find_spec
from pathlib import Path
from xml.sax.saxutils import quoteattr

import pyogrio
from common import create_temporary_database, measure_command, remove_password, run_osm2pgsql, run_osmq
from scale_inputs import Inputs, write_drawing
from scale_queries import Timings, sample_road_positions
lazy from distributed import LocalCluster

from osmq import pipeline
from osmq.db import Database
from osmq.db.executors import get_worker_count

_READ_COMMANDS = (
    *("status", "settings", "findings", "findings --kind road_class", "findings --status dismissed"),
    *("reports", "reports bridge landslide", "reports --ask", "traces list", "traces slices --anomalous"),
    *("traces usage", "db url", "db list"),
)
_EXPORTS = ("csv", "geojson", "parquet", "maproulette", "qgz")
_EDITED_ROADS = 50


def time_peer(_: str, inputs: Inputs) -> Timings:
    yield "osm2pgsql --slim", run_osm2pgsql(inputs.map).to_row()


def time_run(url: str, inputs: Inputs) -> Timings:
    """Time a run on a new database, with a running server and a warm Numba cache."""
    cost = run_osmq(url, "run", inputs.map)
    yield "run MAP", cost.to_row() | {"database_mb": _get_database_size_mb(url)}
    with Database(url) as db:
        stages = db.fetch_rows("osmq.stages")
    started_at = min(row["finished_at"].timestamp() - row["seconds"] for row in stages)
    yield "  set-up and load", {"seconds": started_at - cost.samples[0].time}
    # Stages overlap, so their times add up to more than the run's.
    for row in stages:
        yield f"  stage {row['stage']}", {"seconds": row["seconds"]}


def time_updates(url: str, _: Inputs) -> Timings:
    """Time a diff and a review, each with the refresh that follows."""
    with tempfile.TemporaryDirectory() as name, Database(url) as db:
        db.connection.execute("VACUUM")
        yield "diff of 50 roads", run_osmq(url, "run", _write_diff(db, Path(name, "day.osc"))).to_row()
        if finding := db.fetch_row("osmq.findings", kind="road_class", status="open"):
            costs = run_osmq(url, "review", finding["finding_id"], "confirmed"), run_osmq(url, "refresh")
            yield "review and refresh", {"seconds": sum(cost.seconds for cost in costs)}


def time_geopackage(url: str, _: Inputs) -> Timings:
    """Time the export, and then ogr2ogr on the views that it has written."""
    with tempfile.TemporaryDirectory() as name:
        yield "export .gpkg", run_osmq(url, "export", Path(name, "osmq.gpkg")).to_row()
        views = [f"osmq.{layer}" for layer, geometry in pyogrio.list_layers(Path(name, "osmq.gpkg")) if geometry]
        command = ["ogr2ogr", Path(name, "peer.gpkg"), f"PG:{remove_password(url)}", *views]
        yield "ogr2ogr", measure_command(command, url).to_row()


def time_coincident_points(_: str, inputs: Inputs) -> Timings:
    """Time a run on maps whose POIs are all on one spot. They are the same for every size, so only one has them."""
    for count in (2_000, 20_000) if inputs.size == "village" else ():
        tags = '<tag k="amenity" v="{}"/><tag k="name" v="Place {}"/>'.format
        nodes = (
            f'<node id="{index}" version="1" lon="10" lat="50">{tags(("cafe", "bar")[index % 2], index)}</node>'
            for index in range(1, count + 1)
        )
        with tempfile.TemporaryDirectory() as name, create_temporary_database() as url:
            Path(name, "spot.osm").write_text(f'<osm version="0.6">{"".join(nodes)}</osm>')
            yield f"{count:,} POIs on one spot", run_osmq(url, "run", Path(name, "spot.osm")).to_row()


def time_stages(url: str, inputs: Inputs) -> Timings:
    yield "ingest gazetteer", run_osmq(url, "ingest", "gazetteer", inputs.gazetteer).to_row()
    for kind, path, stage in (
        ("traces", inputs.rides, "traces"),
        ("wikidata", inputs.persons, "etymology"),
        ("reports", inputs.reports, "reports"),
    ):
        yield f"ingest {kind}", run_osmq(url, "ingest", kind, path).to_row()
        yield f"refresh {stage}", run_osmq(url, "refresh", stage).to_row() | {"database_mb": _get_database_size_mb(url)}


def time_read_commands(url: str, inputs: Inputs) -> Timings:
    """Yield the faster of two runs of each command."""
    with Database(url) as db:
        db.connection.execute("VACUUM")
        [(lon, lat)] = sample_road_positions(db, 1)
    box = f"{lon - 0.02},{lat - 0.01},{lon + 0.02},{lat + 0.01}"
    commands = {command: command.split() for command in ("--version", *_READ_COMMANDS, "refresh")}
    commands |= {"findings --place BOX": ["findings", f"--place={box}"], "db psql": ["db", "psql", "-c", "SELECT 1"]}
    for name, arguments in commands.items():
        yield name, min((run_osmq(url, *arguments) for _ in range(2)), key=lambda cost: cost.seconds).to_row()


def time_write_commands(url: str, inputs: Inputs) -> Timings:
    with tempfile.TemporaryDirectory() as name, Database(url) as db:
        directory = Path(name)
        for suffix in _EXPORTS:
            yield f"export .{suffix}", run_osmq(url, "export", directory / f"findings.{suffix}").to_row()
        write_drawing(directory / "new.geojson", *sample_road_positions(db, 1)[0])
        yield "recommend", run_osmq(url, "recommend", directory / "new.geojson").to_row()
        slice_ids = db.read_columns("osmq_data.trace_slices", columns=["slice_id"])["slice_id"][:20]
        for stage, labels in (
            ("reports", {index: ("credible", "unreliable")[index % 2] for index in range(200)}),
            ("traces", dict.fromkeys(slice_ids.tolist(), "ok")),
        ):
            (directory / "labels.csv").write_text("id,label\n" + "".join(f"{key},{labels[key]}\n" for key in labels))
            yield f"label {stage}", run_osmq(url, "label", stage, directory / "labels.csv").to_row()


def time_evaluations(url: str, inputs: Inputs) -> Timings:
    """Skips trust, which trust_speed.py times on a history, and etymology if no street has a tagged namesake."""
    with Database(url) as db:
        skipped_stages = {"trust"} if db.fetch_row("osmq_data.street_labels") else {"trust", "etymology"}
    for stage in pipeline.select_stages():
        if stage.name not in skipped_stages and find_spec(f"osmq.evaluation.{stage.name}"):
            yield f"evaluate {stage.name}", run_osmq(url, "evaluate", stage.name).to_row()


def time_invalidating_commands(url: str, inputs: Inputs) -> Timings:
    """Time the commands that leave stages stale."""
    with tempfile.TemporaryDirectory() as name:
        model = Path(name, "model")
        yield "model save", run_osmq(url, "model", "save", model).to_row()
        yield "model use", run_osmq(url, "model", "use", model).to_row()
        yield "model forget", run_osmq(url, "model", "forget").to_row()
        yield "traces remove", run_osmq(url, "traces", "remove", "0-0").to_row()


def time_cluster(url: str, inputs: Inputs) -> Timings:
    """The same work on local processes and on a Dask scheduler with as many workers, whose memory is not counted."""
    jobs = {
        "refresh traces --full": ["refresh", "traces", "--full"],
        "ingest wikidata": ["ingest", "wikidata", inputs.persons],
    }
    for name, arguments in jobs.items():
        yield name, run_osmq(url, *arguments).to_row()
        with LocalCluster(n_workers=get_worker_count(), threads_per_worker=1, dashboard_address="127.0.0.1:0") as dask:
            yield f"{name} --scheduler", run_osmq(url, *arguments, "--scheduler", dask.scheduler_address).to_row()


def time_administration(url: str, inputs: Inputs) -> Timings:
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        yield "db backup", run_osmq(url, "db", "backup", directory / "backup.zip").to_row()
        with create_temporary_database() as other:
            yield "db restore", run_osmq(other, "db", "restore", directory / "backup.zip", "--yes").to_row()
            yield "db drop", run_osmq(other, "db", "drop", "--yes").to_row()


def _get_database_size_mb(url: str) -> int:
    with Database(url) as db:
        return round(db.call_function("pg_catalog.pg_database_size", db.connection.info.dbname) / 1e6)


def _write_diff(db: Database, target: Path) -> Path:
    """Write a diff that adds a speed limit to roads across the map."""
    way_ids = db.read_columns("osmq.roads", columns=["way_id"])["way_id"]
    ways = []
    for way_id in way_ids[:: len(way_ids) // _EDITED_ROADS][:_EDITED_ROADS].tolist():
        [way] = db.fetch_rows("osmq_data.ways", way_id=way_id)
        body = "".join(f'<nd ref="{node}"/>' for node in way["node_ids"])
        tags = way["tags"] | {"maxspeed": "31"}
        body += "".join(f"<tag k={quoteattr(key)} v={quoteattr(value)}/>" for key, value in tags.items())
        ways.append(f'<way id="{way_id}" version="{(way["version"] or 0) + 1}">{body}</way>')
    target.write_text(f'<osmChange version="0.6"><modify>{"".join(ways)}</modify></osmChange>', "utf-8")
    return target
