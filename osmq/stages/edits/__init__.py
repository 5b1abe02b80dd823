"""Scores recent edits by the probability that they made the map worse."""

from osmq.stages import MAP_INPUT, Stage, StageModules
lazy from osmq.stages.edits import features, scoring, training

STAGE = Stage(
    name="edits",
    required_inputs=MAP_INPUT,
    optional_inputs=("roadtype.results", "consistency.results", "routing.results"),
    load_modules=lambda: StageModules(features, training, scoring),
)
