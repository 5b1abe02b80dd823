"""Adjusts the model's scores by what the edits did to the other stages' findings and to route relations."""

from dataclasses import dataclass, replace
from typing import Self

from osmq.db import Database, Keys, Row
from osmq.progress import format_count

# For each effect of osmq_internal.list_edit_effects, the factor on the odds and the text before the finding's reason.
# The factors are from a logistic regression on the model's score and the effects, in Andorra's diffs of
# benchmarks/edits_diff.py. value_questioned had too few examples.
_EFFECTS = {
    "old_value_proposed": (1.2, "Another check now proposes the old value:"),
    "value_questioned": (1.0, "Another check now questions the result:"),
    "routing_fault": (1.5, "A routing fault appeared here:"),
    "resolved": (0.25, "It resolved this finding:"),
}
# Not learned: history files give no member lists. A gap is a defect, but often part of unfinished work.
_ROUTE_GAP_PROBABILITY = 0.2


@dataclass(frozen=True)
class EditScore:
    """A row of the table edit_scores."""

    edit_id: int
    error_probability: float
    aspect: str
    tag_key: str | None
    reason: str
    route_id: int | None = None

    def add_effect(self, effect: Row) -> Self:
        factor, prefix = _EFFECTS[effect["effect"]]
        weight = factor * self.error_probability
        probability = weight / (weight + 1 - self.error_probability)
        return replace(self, error_probability=probability, reason=f"{self.reason} {prefix} {effect['finding_reason']}")

    def add_route_gap(self, gap: Row) -> Self:
        """The gap becomes the questioned aspect, unless the edit is more doubtful for another reason."""
        others = f" and {format_count(gap['route_count'] - 1, 'other route')}" if gap["route_count"] > 1 else ""
        score = replace(self, reason=f"{self.reason} It leaves a gap in the {gap['route']}{others}.")
        if self.error_probability >= _ROUTE_GAP_PROBABILITY:
            return score
        return replace(
            score, error_probability=_ROUTE_GAP_PROBABILITY, aspect="route", tag_key=None, route_id=gap["route_id"]
        )


def apply_evidence(db: Database, edit_ids: Keys, scores: list[EditScore]) -> list[EditScore]:
    """Return the `scores` of `edit_ids`, each with its effect on the other stages and its route gap."""
    scores_by_id = {score.edit_id: score for score in scores}
    for effect in db.fetch_rows("osmq_internal.list_edit_effects", [edit_ids]):
        scores_by_id[effect["edit_id"]] = scores_by_id[effect["edit_id"]].add_effect(effect)
    for gap in db.fetch_rows("osmq_internal.list_route_gaps", [edit_ids]):
        scores_by_id[gap["edit_id"]] = scores_by_id[gap["edit_id"]].add_route_gap(gap)
    return list(scores_by_id.values())
