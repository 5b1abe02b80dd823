"""The interface that every stage implements. Each subpackage declares one `STAGE`, and imports no other stage."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

lazy from osmq.db import Database, Keys

# Objects as in a finding's members, such as "way/123".
type Members = list[str]
# Applies the new reviews to the results near them, without training. It returns the objects that it scored again, or
# None if training is due instead.
type ReviewApplier = Callable[[Database], Members | None]
# Validates and stores labels by row id, and returns their count.
type LabelStore = Callable[[Database, Mapping[str, str]], int]


class FeaturesModule(Protocol):
    """`changed_inputs` names the inputs whose revision changed, which can include "settings" and "code"."""

    def materialize_inputs(self, db: Database, changed_inputs: set[str]) -> None:
        """Fill the tables that worker processes read. They are committed first, so no public view may read them."""

    def compute_features(self, db: Database, changed_inputs: set[str]) -> None:
        """Fill the other feature tables, in the transaction that also trains, scores and publishes."""


class TrainingModule(Protocol):
    def train_model(self, db: Database) -> None:
        """Fit and store the models, or raise InsufficientDataError."""


class ScoringModule(Protocol):
    def write_predictions(self, db: Database, keys: Keys = None) -> None:
        """Apply the stored models to the rows with these `keys`, or to all, and store the results."""

    def apply_edits(self, db: Database, since_edit_count: int) -> Members | None:
        """Update features and results near the objects in osmq_internal.list_edits_since(since_edit_count).

        Return the objects that were scored again if the stage has a view STAGE_subjects.
        """

    def delete_results(self, db: Database) -> None:
        """Delete the results, after InsufficientDataError."""


@dataclass(frozen=True)
class StageModules:
    features: FeaturesModule
    training: TrainingModule
    scoring: ScoringModule


@dataclass(frozen=True)
class Stage:
    """A stage's declaration. Its modules are lazy imports, so planning a refresh does not load them."""

    name: str
    # For each input without which the stage is skipped, the message that says how to supply it.
    required_inputs: Mapping[str, str]
    load_modules: Callable[[], StageModules]
    optional_inputs: tuple[str, ...] = ()
    apply_reviews: ReviewApplier | None = None
    store_labels: LabelStore | None = None
    # Each label that store_labels accepts, with its caption in the web page.
    label_choices: Mapping[str, str] = field(default_factory=dict)

    def list_dependencies(self) -> set[str]:
        """Return the stages whose tables it reads, each declared by the optional input STAGE.results."""
        return {name.removesuffix(".results") for name in self.optional_inputs if name.endswith(".results")}


MAP_INPUT = {"map": "needs a map: osmq run REGION.osm.pbf"}
