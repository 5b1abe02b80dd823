"""Matches GPS traces to the map, and classifies the slices that the map does not explain."""

from osmq.stages import MAP_INPUT, Stage, StageModules
from osmq.stages.traces.causes import CAUSES
lazy from osmq.stages.traces import features, labels, scoring, training

STAGE = Stage(
    name="traces",
    required_inputs=MAP_INPUT | {"traces": "needs GPS traces: osmq run RIDES_DIRECTORY"},
    optional_inputs=("traces.labels",),
    load_modules=lambda: StageModules(features, training, scoring),
    store_labels=lambda db, values: labels.store_labels(db, values),
    label_choices=CAUSES,
)
