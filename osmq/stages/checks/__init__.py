"""Runs the users' own SELECT statements, and publishes their rows as findings."""

from osmq.stages import MAP_INPUT, Stage, StageModules
lazy from osmq.stages.checks import features, scoring, training

# A check may read the public views of every other stage.
_EARLIER_STAGES = (
    *("roadtype", "trust", "tags", "consistency", "routing", "edits", "traces", "etymology", "reports", "districts"),
)

STAGE = Stage(
    name="checks",
    required_inputs={**MAP_INPUT, "checks": "needs a check of your own: osmq check add NAME FILE.sql"},
    optional_inputs=tuple(f"{stage}.results" for stage in _EARLIER_STAGES),
    load_modules=lambda: StageModules(features, training, scoring),
)
