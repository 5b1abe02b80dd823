"""The stages, in the order in which they start. A stage may read the model outputs of earlier stages only."""

from collections.abc import Sequence

from osmq.errors import UsageError
from osmq.stages import (
    Stage,
    checks,
    consistency,
    districts,
    edits,
    etymology,
    reports,
    roadtype,
    routing,
    tags,
    traces,
    trust,
)

STAGES = (
    roadtype.STAGE,
    trust.STAGE,
    tags.STAGE,
    consistency.STAGE,
    traces.STAGE,
    routing.STAGE,
    etymology.STAGE,
    reports.STAGE,
    edits.STAGE,
    districts.STAGE,
    checks.STAGE,
)


def select_stages(names: Sequence[str] = ()) -> list[Stage]:
    """Return the stages with these `names`, or all if there is none, in the order in which they run."""
    valid_names = [stage.name for stage in STAGES]
    if unknown_names := sorted(set(names) - set(valid_names)):
        raise UsageError(f"there is no stage {', '.join(unknown_names)}. The stages are {', '.join(valid_names)}.")
    return [stage for stage in STAGES if stage.name in names or not names]
