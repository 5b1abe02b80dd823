import threading

import pytest

from osmq.db import Database
from osmq.errors import InsufficientDataError, OsmqError
from osmq.pipeline import refresh_stages, registry, scheduling
from osmq.stages import MAP_INPUT, Stage, StageModules

RESULTS_TABLE = "public.results"


class StubModules:
    """All modules of a stage whose result is the number of times that it has computed features."""

    def __init__(self, name):
        self.name, self.changed_inputs, self.training_error = name, [], None

    def materialize_inputs(self, db, changed_inputs):
        pass

    def compute_features(self, db, changed_inputs):
        self.changed_inputs.append(changed_inputs)
        db.replace_rows(RESULTS_TABLE, {"stage": [self.name], "run_count": [len(self.changed_inputs)]}, [self.name])

    def train_model(self, db):
        if self.training_error:
            raise self.training_error

    def write_predictions(self, db, keys=None):
        pass

    def delete_results(self, db):
        db.delete_rows(RESULTS_TABLE, [self.name])

    def declare_stage(self, optional_inputs=()):
        return Stage(self.name, MAP_INPUT, lambda: StageModules(self, self, self), optional_inputs)


@pytest.fixture
def first(db, monkeypatch):
    """The first of two stages that have run once. The second reads its results."""
    monkeypatch.delenv("OSMQ_DEBUG", raising=False)
    db.connection.execute(f"CREATE TABLE {RESULTS_TABLE} (stage text, run_count int)")
    first = StubModules("first")
    stages = first.declare_stage(), StubModules("second").declare_stage(("first.results",))
    monkeypatch.setattr(registry, "STAGES", stages)
    mark_input_changed(db, "map")
    refresh_stages(db)
    return first


def mark_input_changed(db, name):
    db.call_function("osmq_internal.mark_changed", name)


def get_run_counts(db):
    return {row["stage"]: row["run_count"] for row in db.fetch_rows(RESULTS_TABLE)}


def test_refresh_stages_ignores_unused_input(db, first):
    mark_input_changed(db, "first.reviews")
    refresh_stages(db)
    assert get_run_counts(db) == {"first": 1, "second": 1}


def test_refresh_stages_propagates_changed_setting(db, first):
    db.connection.execute("INSERT INTO osmq_data.settings VALUES ('first.threshold', 1, 0, 0, 1, '')")
    refresh_stages(db)
    assert (first.changed_inputs[-1], get_run_counts(db)) == ({"settings"}, {"first": 2, "second": 2})


def test_refresh_stages_keeps_results_of_failed_stage(db, first):
    mark_input_changed(db, "map")
    first.training_error = OsmqError("broken")

    assert [state.status for state in refresh_stages(db)] == ["failed", "done"]
    assert get_run_counts(db) == {"first": 1, "second": 2}

    first.training_error = None
    assert [state.status for state in refresh_stages(db)] == ["done", "done"]
    assert first.changed_inputs[-1] == {"map"}


def test_refresh_stages_reports_unexpected_exception_as_internal_error(db, first):
    first.training_error = TypeError("NumPy boolean array indexing assignment requires a 0 or 1-dimensional input")

    [state] = refresh_stages(db, ["first"], full=True)

    assert state.message.startswith("internal error in osmq (TypeError). Run the command with OSMQ_DEBUG=1")


def test_refresh_stages_deletes_results_when_data_is_insufficient(db, first):
    first.training_error = InsufficientDataError("row_count=3, minimum=200")

    [state] = refresh_stages(db, ["first"], full=True)

    assert (state.status, get_run_counts(db)) == ("too_little_data", {"second": 1})


def test_refresh_stages_waits_for_other_writer(db, first, capfd):
    thread = threading.Thread(target=refresh_stages, args=(db, ["first"], True))
    with Database(db.url) as other_db, other_db.acquire_write_lock():
        thread.start()
        activity = {"pid": db.connection.info.backend_pid, "wait_event": "advisory"}
        while not other_db.fetch_row("pg_catalog.pg_stat_activity", **activity):
            assert thread.is_alive()
        assert f"process {other_db.connection.info.backend_pid}" in capfd.readouterr().err
    thread.join()
    assert get_run_counts(db)["first"] == 2


def declare_concurrent_stages(db, monkeypatch, train_first, train_second):
    db.connection.execute(f"CREATE TABLE {RESULTS_TABLE} (stage text, run_count int)")
    first, second = StubModules("first"), StubModules("second")
    first.train_model, second.train_model = train_first, train_second
    monkeypatch.setattr(registry, "STAGES", (first.declare_stage(), second.declare_stage()))
    monkeypatch.setattr(scheduling, "get_worker_count", lambda: 2)
    mark_input_changed(db, "map")


def test_refresh_stages_runs_independent_stages_concurrently(db, monkeypatch):
    barrier = threading.Barrier(2, timeout=30)
    declare_concurrent_stages(db, monkeypatch, lambda _: barrier.wait(), lambda _: barrier.wait())

    assert [state.status for state in refresh_stages(db)] == ["done", "done"]


def test_refresh_stages_rolls_back_running_stage_on_interrupt(db, monkeypatch):
    has_started = threading.Event()

    def sleep_in_server(stage_db):
        has_started.set()
        stage_db.call_function("pg_catalog.pg_sleep", 600)

    def raise_interrupt(_):
        has_started.wait(30)
        raise KeyboardInterrupt

    declare_concurrent_stages(db, monkeypatch, sleep_in_server, raise_interrupt)

    with pytest.raises(KeyboardInterrupt):
        refresh_stages(db)

    assert get_run_counts(db) == {}
