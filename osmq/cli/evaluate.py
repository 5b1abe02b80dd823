"""osmq evaluate findings, and the output of every `osmq evaluate` command."""

from pathlib import Path
from typing import Annotated, Any

import typer

from osmq.cli.app import AsJson, evaluate_app, open_database
from osmq.cli.output import print_json, print_lines, print_table
from osmq.progress import log_message, show_progress
lazy from osmq import pipeline
lazy from osmq.evaluation import run_evaluation
lazy from osmq.evaluation.plots import draw_plots
lazy from osmq.evaluation.report import Evaluation
lazy from osmq.ingest.inputs import resolve_input_path

Plots = Annotated[
    Path | None,
    typer.Option(metavar="DIR", file_okay=False, help="Draw confusion, feature importance and calibration here."),
]


@evaluate_app.command("findings")
def evaluate_findings(
    context: typer.Context,
    later: Annotated[str, typer.Option(metavar="FILE", help="A later map of the same region.")],
    as_json: AsJson = False,
) -> None:
    """The findings, against what mappers changed by a later date."""
    later_path = resolve_input_path(later)
    db = open_database(context)
    if failures := pipeline.describe_failures(pipeline.refresh_stages(db)):
        log_message(" ".join(failures))
    print_report(run_evaluation(db, "findings", later=later_path), as_json)


def print_evaluation(context: typer.Context, stage: str, as_json: bool, plots: Path | None, **options: Any) -> None:
    """Refresh and evaluate `stage` with `options`, print the report, and draw its plots into the directory `plots`."""
    db = open_database(context)
    pipeline.ensure_stage_current(db, stage)
    with show_progress(f"Evaluating {stage}"):
        evaluation = run_evaluation(db, stage, **options)
    print_report(evaluation, as_json)
    for path in draw_plots(evaluation, plots) if plots else ():
        log_message(f"Wrote {path}")


def print_report(evaluation: Evaluation, as_json: bool = False) -> None:
    if as_json:
        print_json(evaluation.to_dict())
        return
    for table in evaluation.tables:
        print_lines([table.title])
        print_table(table.rows)
        print()
    print_lines(evaluation.notes)
