"""Scores roads by their edit history: the paper's trust and reputation, and the probability of a correction."""

from osmq.stages import MAP_INPUT, Stage, StageModules
lazy from osmq.stages.trust import features, scoring, training

STAGE = Stage(
    name="trust",
    required_inputs=MAP_INPUT,
    optional_inputs=("history", "roadtype.results"),
    load_modules=lambda: StageModules(features, training, scoring),
)
