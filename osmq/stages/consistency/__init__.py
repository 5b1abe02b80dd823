"""Finds wrong and missing tag values by comparing each object with its street, its neighbors and the region."""

from osmq.stages import MAP_INPUT, Stage, StageModules
lazy from osmq.stages.consistency import features, scoring, training

STAGE = Stage(
    name="consistency",
    required_inputs=MAP_INPUT,
    # Their findings take precedence over this stage's on the same tag.
    optional_inputs=("roadtype.results", "tags.results"),
    load_modules=lambda: StageModules(features, training, scoring),
)
