"""Predicts the class of each road, and finds the roads whose tagged class is probably wrong."""

from osmq.stages import MAP_INPUT, Stage, StageModules
lazy from osmq.stages.roadtype import features, scoring, training

STAGE = Stage(
    name="roadtype",
    required_inputs=MAP_INPUT,
    optional_inputs=("roadtype.model", "roadtype.reviews"),
    load_modules=lambda: StageModules(features, training, scoring),
    apply_reviews=lambda db: scoring.apply_reviews(db),
)
