"""Reads the inputs' revisions, and reads and writes the stages' stored states."""

from collections.abc import Sequence
from functools import cache

lazy from sqlalchemy import func, update
lazy from sqlalchemy.dialects.postgresql import insert

from osmq import paths
from osmq.db import Database
from osmq.db.definitions import compute_digest
from osmq.learn import get_library_versions
from osmq.pipeline.planning import Revisions, StageRecord, StageState, determine_state
from osmq.stages import Stage
lazy from osmq.db.tables.state import stage_states

# These files of a stage determine how results are displayed, not the results.
_DISPLAY_FILES = ("layers.sql", "legends.sql")


def get_stage_state(db: Database, stage: Stage) -> StageState:
    state = determine_state(stage, read_revisions(db, stage), read_stage_record(db, stage.name))
    if state.status == "skipped" and db.fetch_row("osmq.regions"):
        return StageState(stage.name, "skipped", "runs in each region's own database: osmq regions list")
    return state


def describe_failures(states: Sequence[StageState]) -> list[str]:
    return [f"{state.stage} failed ({state.message})." for state in states if state.status == "failed"]


def get_stage_summary(db: Database, stage_name: str) -> list[str]:
    """Return the lines of the stage's script "summary". They are cached, as a country's take seconds."""
    [state] = db.fetch_rows("osmq_internal.stage_records", stage=stage_name)
    if (lines := state["summary"]) is None:
        lines = [row["line"] for row in db.execute_script(f"{stage_name}/summary")]
        db.execute(
            update(stage_states).filter_by(stage=stage_name, finished_at=state["finished_at"]).values(summary=lines)
        )
    return lines


def read_revisions(db: Database, stage: Stage) -> Revisions:
    stored_revisions = {row["input"]: row["revision"] for row in db.fetch_rows("osmq.revisions")}
    inputs = [*stage.required_inputs, *stage.optional_inputs]
    revisions = {name: stored_revisions.get(name) for name in inputs + ["edits"] * ("map" in inputs)}
    settings_revision = stored_revisions.get(f"{stage.name}.settings")
    return revisions | {"settings": settings_revision, "code": compute_code_revision(stage.name)}


def read_stage_record(db: Database, stage_name: str) -> StageRecord | None:
    if not (row := db.fetch_row("osmq_internal.stage_records", stage=stage_name)):
        return None
    return StageRecord(row["outcome"], row["message"], row["used"] or {}, row["last_full_refresh_edit_count"])


def write_stage_record(db: Database, stage_name: str, record: StageRecord, seconds: float) -> None:
    values = {
        "outcome": record.status,
        "message": record.message,
        "used": dict(record.revisions) or None,
        "last_full_refresh_edit_count": record.last_full_refresh_edit_count,
        "finished_at": func.clock_timestamp(),
        "seconds": seconds,
        "summary": None,
    }
    statement = insert(stage_states).values(stage=stage_name, **values)
    updates = {name: statement.excluded[name] for name in values}
    db.execute(statement.on_conflict_do_update(index_elements=["stage"], set_=updates))


@cache
def compute_code_revision(stage_name: str) -> str:
    """Hash the code that determines a stage's results, and add the libraries that must load its stored models."""
    directories = [paths.PACKAGE_DIRECTORY / name for name in (f"stages/{stage_name}", "learn", "network")]
    directories += [paths.SQL_DIRECTORY / stage_name, paths.SQL_DIRECTORY / "core"]
    files = (path for directory in directories for path in directory.rglob("*") if path.is_file())
    digest = compute_digest(
        path for path in files if "__pycache__" not in path.parts and path.name not in _DISPLAY_FILES
    )
    return f"{digest} {get_library_versions()}"
