import subprocess
import sys

import pytest

from osmq.pipeline.planning import RefreshPlan, StageRecord, determine_state, plan_refresh
from osmq.stages import MAP_INPUT, Stage

STAGE = Stage("stub", MAP_INPUT, load_modules=pytest.fail, optional_inputs=("history",))
REVISIONS = {"map": "a", "history": None, "edits": "10", "settings": None, "code": "1"}
ALL_INPUTS = {"map", "history", "settings", "code"}


def test_determine_state_without_required_input():
    state = determine_state(STAGE, REVISIONS | {"map": None}, None)
    assert (state.status, state.message) == ("skipped", MAP_INPUT["map"])


@pytest.mark.parametrize(
    ("status", "changes", "expected"),
    [
        ("done", {}, None),
        ("too_little_data", {}, None),
        ("done", {"map": None}, None),
        ("done", {"settings": "b"}, RefreshPlan(None, {"settings"}, 5)),
        ("done", {"map": "b"}, RefreshPlan(None, {"map"}, 10)),
        ("done", {"code": "2"}, RefreshPlan(None, ALL_INPUTS, 10)),
        ("done", {"edits": "105"}, RefreshPlan(10, set(), 5)),
        ("done", {"edits": "20", "history": "b"}, RefreshPlan(10, {"history"}, 5)),
        ("done", {"edits": "106"}, RefreshPlan(None, {"map"}, 106)),
        ("too_little_data", {"edits": "20"}, RefreshPlan(None, {"map"}, 20)),
        ("failed", {"settings": "b"}, RefreshPlan(None, {"settings"}, 5)),
        ("failed", {}, RefreshPlan(None, ALL_INPUTS, 10)),
    ],
)
def test_plan_refresh(status, changes, expected):
    record = StageRecord(status, None, REVISIONS, last_full_refresh_edit_count=5)
    assert plan_refresh(STAGE, REVISIONS | changes, record, max_incremental_edits=100) == expected


@pytest.mark.parametrize(("record", "full"), [(None, False), (StageRecord("done", None, REVISIONS, 0), True)])
def test_plan_refresh_changes_all_inputs(record, full):
    assert plan_refresh(STAGE, REVISIONS, record, 100, full).changed_inputs == ALL_INPUTS


def test_refresh_stages_imports_no_stage_module_when_current(db):
    script = """import sys
from osmq import db, pipeline
pipeline.refresh_stages(db.connect(sys.argv[1]))
print(*sys.modules)"""
    modules = subprocess.check_output([sys.executable, "-c", script, db.url], text=True).split()
    stage_modules = {name for name in modules if name.startswith("osmq.stages.") and name.count(".") > 2}
    assert stage_modules == {"osmq.stages.traces.causes"}  # The constants behind Stage.label_choices.
    assert not {"numpy", "sqlalchemy"} & set(modules)
