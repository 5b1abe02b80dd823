"""Runs the stages that are stale. A stage that fails keeps its earlier results, and the others still run."""

import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from osmq.db import Database
from osmq.db.settings import get_setting
from osmq.errors import InsufficientDataError, OsmqError, format_error, is_debug_enabled
from osmq.pipeline.planning import RefreshPlan, Revisions, StageRecord, StageState, plan_refresh
from osmq.pipeline.registry import select_stages
from osmq.pipeline.scheduling import run_stages
from osmq.pipeline.states import (
    describe_failures,
    get_stage_state,
    read_revisions,
    read_stage_record,
    write_stage_record,
)
from osmq.progress import show_progress
from osmq.stages import Members, Stage


def refresh_stages(db: Database, names: Sequence[str] = (), full: bool = False) -> list[StageState]:
    """Refresh the stages with these `names` (default: all), and record a run if any of them was stale."""
    with db.acquire_write_lock():
        started_at = db.call_function("pg_catalog.clock_timestamp")
        states = run_stale_stages(db, names, full)
        if any(row["finished_at"] >= started_at for row in db.fetch_rows("osmq.stages")):
            record_run(db, started_at, describe_failures(states))
    return states


def ensure_stage_current(db: Database, stage_name: str) -> None:
    """Refresh one stage, and raise OsmqError unless it then has results."""
    [state] = refresh_stages(db, [stage_name])
    if state.status != "done":
        raise OsmqError(f"{stage_name} {'failed: ' if state.status == 'failed' else ''}{state.message}")


def record_run(db: Database, started_at: datetime, errors: Sequence[str]) -> None:
    db.execute_script("admin/record_run", started_at=started_at, error=" ".join(errors) or None)


def run_stale_stages(db: Database, names: Sequence[str] = (), full: bool = False) -> list[StageState]:
    """Refresh the stages without recording a run. The caller holds the write lock."""
    coverage = db.fetch_row("osmq.coverage")
    way_count = coverage["counts"].get("ways", 0) if coverage else 0
    max_incremental_edits = way_count * get_setting(db, "update.renew_share")

    def plan_stage(stage_db: Database, stage: Stage) -> tuple[RefreshPlan | None, Revisions, StageRecord]:
        revisions, record = read_revisions(stage_db, stage), read_stage_record(stage_db, stage.name)
        plan = plan_refresh(stage, revisions, record, max_incremental_edits, full)
        return plan, revisions, record or StageRecord("stale", None, {}, 0)

    def refresh_stage(stage_db: Database, stage: Stage) -> None:
        # The stages that ran meanwhile may have changed the plan.
        plan, revisions, record = plan_stage(stage_db, stage)
        if plan:
            _execute_plan(stage_db, stage, plan, revisions, record)

    stages, due_stages, needs_coverage = select_stages(names), list[Stage](), False
    for stage in stages:
        plan, _, record = plan_stage(db, stage)
        if plan or stage.list_dependencies() & {due_stage.name for due_stage in due_stages}:
            due_stages.append(stage)
        if plan:
            needs_coverage |= plan.last_full_refresh_edit_count > record.last_full_refresh_edit_count
    if needs_coverage:
        with db.transaction():
            db.execute_script("core/measure_coverage")
    run_stages(db, due_stages, refresh_stage)
    db.execute_script("admin/drop_staging_tables")
    db.execute_script("admin/delete_processed_edits")
    db.call_function("osmq_internal.apply_review_feedback")
    return [get_stage_state(db, stage) for stage in stages]


def _execute_plan(db: Database, stage: Stage, plan: RefreshPlan, revisions: Revisions, record: StageRecord) -> None:
    """Execute `plan`. Each transaction that changes results also publishes the findings and stores the state."""
    started_at, last_review_id = time.monotonic(), db.call_function("osmq_internal.get_last_review_id")

    def publish_results(new_record: StageRecord, changed_members: Members | None = None) -> None:
        db.call_function("osmq_internal.publish_findings", stage.name, changed_members)
        write_stage_record(db, stage.name, new_record, time.monotonic() - started_at)

    try:
        if plan.since_edit_count is not None:
            edited_record = replace(record, revisions={**record.revisions, "edits": revisions["edits"]})
            with db.transaction(), show_progress(f"{stage.name}: applying the edits"):
                publish_results(edited_record, stage.load_modules().scoring.apply_edits(db, plan.since_edit_count))
            record = edited_record
        if stage.apply_reviews and record.status == "done" and plan.changed_inputs == {f"{stage.name}.reviews"}:
            with db.transaction(), show_progress(f"{stage.name}: applying the reviews"):
                if (changed_members := stage.apply_reviews(db)) is not None:
                    publish_results(replace(record, revisions=revisions), changed_members)
                    db.call_function("osmq_internal.mark_reviews_applied", stage.name, last_review_id, False)
                    return
        if plan.changed_inputs:
            with db.transaction(), show_progress(f"{stage.name}: preparing"):
                stage.load_modules().features.materialize_inputs(db, set(plan.changed_inputs))
            with db.transaction():
                message = _compute_results(db, stage, set(plan.changed_inputs))
                db.call_function("osmq_internal.mark_changed", f"{stage.name}.results")
                edit_count = plan.last_full_refresh_edit_count
                publish_results(StageRecord("too_little_data" if message else "done", message, revisions, edit_count))
                db.call_function("osmq_internal.mark_reviews_applied", stage.name, last_review_id, True)
    except Exception as error:
        if is_debug_enabled() or db.connection.broken:
            raise
        failed_record = replace(record, status="failed", message=format_error(error))
        write_stage_record(db, stage.name, failed_record, time.monotonic() - started_at)


def _compute_results(db: Database, stage: Stage, changed_inputs: set[str]) -> str | None:
    """Compute features, train and score. Return the message of an InsufficientDataError, or None."""
    modules = stage.load_modules()
    with show_progress(f"{stage.name}: computing features"):
        modules.features.compute_features(db, changed_inputs)
    try:
        with show_progress(f"{stage.name}: training"):
            modules.training.train_model(db)
    except InsufficientDataError as error:
        modules.scoring.delete_results(db)
        return str(error)
    with show_progress(f"{stage.name}: scoring"):
        modules.scoring.write_predictions(db)
    return None
