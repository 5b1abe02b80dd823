"""Suggests categories and building types, and detects misspelled tags."""

from osmq.stages import MAP_INPUT, Stage, StageModules
lazy from osmq.stages.tags import features, scoring, training

STAGE = Stage(
    name="tags",
    required_inputs=MAP_INPUT,
    optional_inputs=("tags.reviews",),
    load_modules=lambda: StageModules(features, training, scoring),
    apply_reviews=lambda db: scoring.apply_reviews(db),
)
