"""Decides what a refresh must do for a stage. These functions are pure, and import no stage's modules."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from osmq.stages import Stage

# The revision of each input, or None if it is absent. That of "edits" is the number of objects edited by diffs.
type Revisions = Mapping[str, str | None]
type Status = Literal["skipped", "stale", "done", "too_little_data", "failed"]


@dataclass(frozen=True)
class StageRecord:
    """The stored outcome of a stage's last refresh, with the revisions behind its current results."""

    status: Status
    message: str | None
    revisions: Revisions
    last_full_refresh_edit_count: int


@dataclass(frozen=True)
class StageState:
    stage: str
    status: Status
    message: str | None = None


@dataclass(frozen=True)
class RefreshPlan:
    # The edit count from which to apply edits incrementally, or None.
    since_edit_count: int | None
    # The inputs for which the stage must then compute features, train and score.
    changed_inputs: frozenset[str]
    last_full_refresh_edit_count: int


def determine_state(stage: Stage, revisions: Revisions, record: StageRecord | None) -> StageState:
    if absent_inputs := [name for name in stage.required_inputs if not revisions[name]]:
        return StageState(stage.name, "skipped", stage.required_inputs[absent_inputs[-1]])
    if record and (record.status == "failed" or record.revisions == revisions):
        return StageState(stage.name, record.status, record.message)
    return StageState(stage.name, "stale", "osmq refresh brings it up to date")


def plan_refresh(
    stage: Stage, revisions: Revisions, record: StageRecord | None, max_incremental_edits: float, full: bool = False
) -> RefreshPlan | None:
    """Return the work that makes `stage` current, or None if it is current or skipped.

    Edits are applied incrementally until more than `max_incremental_edits` objects have been edited since the stage
    last processed the whole map. With `full`, every input counts as changed.
    """
    status = determine_state(stage, revisions, record).status
    if status == "skipped" or not (full or status in ("stale", "failed")):
        return None
    record = record or StageRecord("stale", None, {}, 0)
    # If a refresh failed although no input had changed, it was a full one.
    is_full = full or record.revisions.get("code") != revisions["code"] or record.revisions == revisions
    changed_inputs = {name for name in revisions if is_full or record.revisions.get(name) != revisions[name]}
    edit_count, since_edit_count = int(revisions.get("edits") or 0), None
    if "edits" in changed_inputs and "map" not in changed_inputs:
        if record.status == "done" and edit_count - record.last_full_refresh_edit_count <= max_incremental_edits:
            since_edit_count = int(record.revisions.get("edits") or 0)
        else:
            changed_inputs.add("map")
    last_full_refresh_edit_count = edit_count if "map" in changed_inputs else record.last_full_refresh_edit_count
    return RefreshPlan(since_edit_count, frozenset(changed_inputs - {"edits"}), last_full_refresh_edit_count)
