"""Rates how well each district and grid cell is mapped for routing by car, bike and foot."""

from osmq.stages import MAP_INPUT, Stage, StageModules
lazy from osmq.stages.districts import features, scoring, training

# The stages whose findings, value suggestions or way lineage the figures include.
_EARLIER_STAGES = ("roadtype", "trust", "tags", "consistency", "routing", "edits", "traces")

STAGE = Stage(
    name="districts",
    required_inputs=MAP_INPUT,
    optional_inputs=("history", "custom_districts", *(f"{stage}.results" for stage in _EARLIER_STAGES)),
    load_modules=lambda: StageModules(features, training, scoring),
)
