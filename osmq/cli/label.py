"""osmq label."""

from enum import StrEnum
from typing import Annotated, cast

import typer

from osmq.cli.app import app, open_database
from osmq.cli.ingest import EncodingOption
from osmq.cli.output import print_lines
from osmq.errors import OsmqError, UsageError
from osmq.pipeline.registry import select_stages
from osmq.progress import format_count
from osmq.stages import LabelStore
lazy from osmq.ingest.inputs import resolve_input_path
lazy from osmq.ingest.labels import read_labels
lazy from osmq.pipeline import get_stage_summary, refresh_stages

LabeledStage = StrEnum("LabeledStage", sorted(stage.name for stage in select_stages() if stage.store_labels))  # type: ignore[misc]


@app.command("label")
def load_labels(
    context: typer.Context,
    stage: Annotated[LabeledStage, typer.Argument(case_sensitive=False)],
    file: Annotated[str, typer.Argument(help="A table with the columns id and label. Empty labels are skipped.")],
    deployment: Annotated[str | None, typer.Option(help="The deployment to which the report ids belong.")] = None,
    encoding: EncodingOption = None,
    refresh: Annotated[bool, typer.Option(help="Retrain the stage immediately.")] = True,
) -> None:
    """Load labels for crowd reports or trace slices, and learn from them."""
    if deployment and stage != "reports":
        raise UsageError(f"--deployment applies to reports, not to {stage}.")
    labels = read_labels(resolve_input_path(file), deployment, encoding)
    db = open_database(context)
    store_labels = cast(LabelStore, select_stages([stage])[0].store_labels)
    print(f"Stored {format_count(store_labels(db, labels), 'label')}.")
    if refresh:
        [state] = refresh_stages(db, [stage])
        if state.status == "failed":
            raise OsmqError(f"the labels are stored, but {stage} failed: {state.message}")
        print_lines(get_stage_summary(db, state.stage) if state.status == "done" else [f"{stage}: {state.message}"])
