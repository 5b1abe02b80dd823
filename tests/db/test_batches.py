"""Batches on local processes and on a real Dask scheduler give the same results."""

import os
import shutil
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from osmq import paths
from osmq.db import batches, executors
from osmq.errors import OsmqError
from tests.cluster import run_scheduler
from tests.databases import load_examples

EXAMPLES = paths.PACKAGE_DIRECTORY.parent / "examples"
RESULT_VIEWS = (
    *("osmq.road_features", "osmq.road_predictions", "osmq.tag_suggestions", "osmq.trace_slices"),
    *("osmq.trace_matches", "osmq.way_usage", "osmq.street_persons", "osmq_data.wikidata_persons"),
    "osmq.road_trust",
)
BATCHED_STAGES = ("roadtype", "trust", "tags", "traces", "etymology")
NUMBERS = "public.numbers"


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    with run_scheduler(tmp_path_factory.mktemp("dask")) as address_and_worker_factory:
        yield address_and_worker_factory


@pytest.fixture
def read_numbers(db):
    db.connection.execute(f"CREATE TABLE {NUMBERS} (number integer PRIMARY KEY)")
    return lambda: db.read_columns(NUMBERS)["number"].tolist()


def write_number(db, writer, number):
    writer.copy_rows(NUMBERS, {"number": [number]})
    if number < 0:
        db.call_function("pg_catalog.sqrt", number)
    return number * 10


def write_number_and_crash_once(marker, after_commit, db, writer, number):
    result = write_number(db, writer, number)
    if number == 3 and not Path(marker).exists():
        Path(marker).touch()
        if after_commit:
            db.connection.execute("COMMIT")
        os.kill(os.getpid(), signal.SIGKILL)
    return result


def list_staging_tables(db):
    return [row for row in db.fetch_rows("pg_catalog.pg_tables") if row["tablename"].startswith("batches_")]


@given(st.integers(0, 500), st.integers(2, 60))
def test_split_keys_keeps_order(count, max_batch_size):
    key_batches = batches.split_keys(range(count), max_batch_size)
    assert [key for batch in key_batches for key in batch] == list(range(count))
    assert all(0 < len(batch) <= max_batch_size for batch in key_batches)


def test_run_batches_stores_all_or_nothing(db, read_numbers, process_pool, tmp_path):
    assert batches.run_batches(db, "Counting", write_number, range(5), [NUMBERS]) == [0, 10, 20, 30, 40]
    assert list_staging_tables(db) == []
    with pytest.raises(OsmqError, match="square root"):
        batches.run_batches(db, "Counting", write_number, [6, -1, 7], [NUMBERS])
    db.delete_rows(NUMBERS, [3])
    with pytest.raises(OsmqError, match="was killed"):
        batches.run_batches(
            db, "Counting", partial(write_number_and_crash_once, tmp_path / "died", False), [8, 3], [NUMBERS]
        )
    assert read_numbers() == [0, 1, 2, 4]
    assert list_staging_tables(db) == []


def test_run_batches_drops_staging_tables_after_rollback(db, read_numbers):
    with pytest.raises(ZeroDivisionError), db.acquire_write_lock(), db.transaction():
        batches.run_batches(db, "Counting", write_number, range(2), [NUMBERS])
        raise ZeroDivisionError
    assert read_numbers() == list_staging_tables(db) == []


def test_run_batches_in_one_transaction_holds_few_locks(db, read_numbers):
    with db.transaction():
        for number in range(30):
            batches.run_batches(db, "Counting", write_number, [number], [NUMBERS])
        assert len(db.fetch_rows("pg_catalog.pg_locks", pid=db.connection.info.backend_pid)) < 30
        batches.run_batches(db, "Counting", write_number, [30, 31], [NUMBERS])
        batches.run_batches(db, "Counting", write_number, [32], [NUMBERS])
    assert read_numbers() == list(range(33))


def test_run_on_processes_exits_with_killed_parent():
    script = """
import functools, os
from osmq.db import executors
for _ in executors.run_on_processes([functools.partial(bytes, 10**6)] * 9):
    os.kill(os.getpid(), 9)
"""
    # The pipe closes only when every process that inherited it has exited.
    result = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, timeout=15, cwd=paths.PACKAGE_DIRECTORY.parent
    )
    assert result.returncode == -signal.SIGKILL


@pytest.mark.parametrize("after_commit", [False, True])
def test_run_batches_stores_retried_batch_once(db, read_numbers, scheduler, tmp_path, after_commit):
    address, start_worker = scheduler
    process_batch = partial(write_number_and_crash_once, tmp_path / "died", after_commit)
    with start_worker() as first_worker, start_worker() as second_worker, executors.use_executor(address):
        assert batches.run_batches(db, "Counting", process_batch, range(6), [NUMBERS]) == [0, 10, 20, 30, 40, 50]
        assert {first_worker.poll(), second_worker.poll()} == {None, -signal.SIGKILL}
    assert read_numbers() == list(range(6))


def test_refresh_on_cluster_equals_local_run(database_factory, scheduler, cli, monkeypatch):
    for name, size in {
        "stages.roadtype.features.DESCRIPTION_BATCH_SIZE": 500,
        "stages.roadtype.dataset.PREDICTION_BATCH_SIZE": 500,
        "stages.trust.features.WAY_BATCH_SIZE": 1_500,
        "stages.tags.objects.OBJECTS_PER_BATCH": 8_000,
        "stages.traces.matching.POINT_BATCH_SIZE": 500,
        "stages.etymology.person_index.PERSON_BATCH_SIZE": 20,
        "ingest.wikidata.dump.PIECE_BYTES": 10_000,
    }.items():
        monkeypatch.setattr(f"osmq.{name}", size)
    address, start_worker = scheduler
    iter_results, results = executors._iter_ordered_results, []

    def iter_results_and_kill_worker(submit, tasks, count_workers):
        for result in iter_results(submit, tasks, count_workers):
            results.append(result)
            if len(results) == 6:
                killed_worker.kill()
            yield result

    with (
        database_factory(load_examples) as local_db,
        database_factory(load_examples) as cluster_db,
        start_worker() as killed_worker,
        start_worker(),
    ):
        monkeypatch.setattr(executors, "_iter_ordered_results", iter_results_and_kill_worker)
        monkeypatch.setattr(executors, "run_on_processes", None)
        assert cli(cluster_db, "ingest", "wikidata", EXAMPLES, "--scheduler", address).status == 0
        assert cli(cluster_db, "refresh", *BATCHED_STAGES, "--full", "--scheduler", address).status == 0
        assert (killed_worker.poll(), len(results) > 20) == (-signal.SIGKILL, True)
        for view in RESULT_VIEWS:
            expected = sorted(map(repr, local_db.fetch_rows(view)))
            assert expected and sorted(map(repr, cluster_db.fetch_rows(view))) == expected, view
        local_findings, cluster_findings = (
            db.read_columns("osmq.findings", columns=["finding_id", "confidence"]) for db in (local_db, cluster_db)
        )
        assert all((local_findings[name] == cluster_findings[name]).all() for name in local_findings)


def test_use_executor_reports_bad_address_and_other_release(db, read_numbers, scheduler, cli, monkeypatch):
    address, start_worker = scheduler
    assert "no Dask scheduler responds" in cli(db, "--scheduler", "nonsense://x", "refresh").err
    with start_worker(), executors.use_executor(address):
        monkeypatch.setattr(executors, "_compute_code_digest", lambda: "older")
        with pytest.raises(OsmqError, match="another release"):
            batches.run_batches(db, "Counting", write_number, [1], [NUMBERS])
    assert read_numbers() == []


def test_digests_of_wheel_and_checkout_are_equal(tmp_path):
    for source, target in (
        (paths.PACKAGE_DIRECTORY, "osmq"),
        (paths.SQL_DIRECTORY, "osmq/sql"),
        (paths.MIGRATIONS_DIRECTORY, "osmq/migrations"),
    ):
        shutil.copytree(source, tmp_path / target)
    script = """
from osmq import paths
from osmq.db import definitions, executors
from osmq.pipeline import states
print(paths.SQL_DIRECTORY.parent == paths.PACKAGE_DIRECTORY)
print(executors._compute_code_digest(), definitions.compute_schema_digest(), states.compute_code_revision("trust"))
"""
    wheel, checkout = (
        subprocess.check_output([sys.executable, "-c", script], cwd=directory, text=True).splitlines()
        for directory in (tmp_path, paths.PACKAGE_DIRECTORY.parent)
    )
    assert (wheel[0], checkout[0]) == ("True", "False")
    assert wheel[1] == checkout[1]


def test_task_repr_hides_password():
    task = batches._BatchTask("postgresql://osmq:secret@host/osmq", "job", write_number, 0, 1)
    assert "secret" not in repr(task) + repr(executors._SerializedTask("code", b"secret"))
