"""Finds the faults that break routing: unconnected junctions, islands and one-way traps."""

from osmq.stages import MAP_INPUT, Stage, StageModules
lazy from osmq.stages.routing import features, scoring, training

STAGE = Stage(
    name="routing",
    required_inputs=MAP_INPUT,
    optional_inputs=("traces.results",),
    load_modules=lambda: StageModules(features, training, scoring),
)
