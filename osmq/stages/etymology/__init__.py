"""Links each street to the person in Wikidata whom it is named after."""

from osmq.stages import MAP_INPUT, Stage, StageModules
lazy from osmq.stages.etymology import features, scoring, training

STAGE = Stage(
    name="etymology",
    required_inputs=MAP_INPUT
    | {"wikidata": "needs persons: osmq ingest wikidata DUMP, or osmq ingest wikidata --online"},
    optional_inputs=("etymology.reviews",),
    load_modules=lambda: StageModules(features, training, scoring),
)
