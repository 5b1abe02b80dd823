"""An interrupted job leaves the database unchanged, and the next run recovers."""

import resource
import signal
import subprocess
import sys
import time
from itertools import count

import psycopg
import pytest

from osmq import pipeline
from osmq.db import Database, connect
from osmq.db.upgrade import upgrade_schema
from osmq.ingest import changes
from osmq.ingest.osm.load import load_map
from tests.histories import HistoryBuilder
from tests.maps import HELSINKI

OBSERVED_VIEWS = (
    "osmq.roads",
    "osmq.coverage",
    "osmq.revisions",
    "osmq.road_features",
    "osmq.installation",
    "osmq.history",
)


def read_observed_views(db):
    rows_by_view = {view: db.fetch_rows(view) for view in OBSERVED_VIEWS}
    # A full refresh first commits the covered area of the applied diffs, as its workers read that.
    for row in rows_by_view["osmq.coverage"]:
        del row["geom"], row["area_km2"]
    return rows_by_view


def disconnect_at_each_statement(db, monkeypatch, run_job, stride):
    """Terminate the session before the first statement, then `stride` statements later, until `run_job` completes."""
    before, after_faults = read_observed_views(db), []
    for statement_count in count(0, stride):
        calls = count()

        def wrap_with_disconnect(method, calls=calls, statement_count=statement_count):
            def call_method(job_db, *arguments, **keywords):
                is_writing = job_db.connection.info.transaction_status.name == "INTRANS"
                if is_writing and next(calls) == statement_count:
                    db.connection.execute("SELECT pg_terminate_backend(%s, 5000)", [job_db.connection.info.backend_pid])
                return method(job_db, *arguments, **keywords)

            return call_method

        with monkeypatch.context() as patch, Database(db.url) as job_db:
            for name in ("execute_script", "copy_rows", "materialize_view"):
                patch.setattr(Database, name, wrap_with_disconnect(getattr(Database, name)))
            try:
                run_job(job_db)
                break
            except psycopg.OperationalError:
                pass
        after_faults.append(read_observed_views(db))
    for state in after_faults:
        assert state == before
    return statement_count


def test_lost_connection_changes_no_public_view(db, tmp_path, monkeypatch):
    history = HistoryBuilder().add_way(1, [1, 2, 3]).add_way(2, [3, 4]).write_file(tmp_path / "region.osh.pbf")
    (tmp_path / "day.osc").write_text('<osmChange version="0.6"><delete><way id="2" version="2"/></delete></osmChange>')
    jobs = [
        (lambda job_db: load_map(job_db, [history]), 1),
        (lambda job_db: changes.load_files(job_db, [tmp_path / "day.osc"]), 2),
        (lambda job_db: pipeline.refresh_stages(job_db, ["roadtype"]), 3),
        (upgrade_schema, 2),
    ]
    for run_job, stride in jobs:
        assert disconnect_at_each_statement(db, monkeypatch, run_job, stride) > 1
    assert [row["way_id"] for row in db.fetch_rows("osmq.road_features")] == [1]
    assert len(db.fetch_rows("osmq_data.nodes")) == 4


def start_ingest(db, **options):
    command = [sys.executable, "-m", "osmq", "--db", db.url, "ingest", "osm", HELSINKI]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **options)


@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGINT])
def test_load_map_interrupted_by_signal(db, signal_number):
    with db.transaction(), Database(db.url) as observer_db:
        # The load gets as far as recording the map, and is stopped while it waits there.
        db.connection.execute("LOCK osmq_data.coverage_pieces")
        # A background job of a shell inherits SIGINT as ignored.
        process = start_ingest(db, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        while not observer_db.fetch_row(
            "pg_catalog.pg_stat_activity", datname=db.connection.info.dbname, wait_event="relation"
        ):
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(signal_number)
        assert "Traceback" not in process.communicate()[1]
    with connect(db.url) as new_db:
        assert new_db.fetch_rows("osmq.roads") == new_db.fetch_rows("osmq.coverage") == []
        load_map(new_db, [HELSINKI])
        assert new_db.fetch_row("osmq.coverage")["counts"]["nodes"] == len(
            new_db.read_columns("osmq_data.nodes")["node_id"]
        )


def test_load_map_with_full_disk(db):
    process = start_ingest(db, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000)))
    stderr_text = process.communicate()[1]
    assert (process.returncode, "error: " in stderr_text, "Traceback" in stderr_text) == (1, True, False)
    assert db.fetch_rows("osmq.roads") == []
