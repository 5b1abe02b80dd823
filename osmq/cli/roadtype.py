"""osmq evaluate roadtype, and osmq model."""

from pathlib import Path
from typing import Annotated

import typer

from osmq.cli.app import AsJson, create_command_group, evaluate_app, open_database
from osmq.cli.evaluate import Plots, print_evaluation
lazy from osmq import pipeline
lazy from osmq.stages.roadtype.model_files import delete_imported_model, export_model, import_model

model_app = create_command_group("model", "Transfer the road-type model from one region to another.")


@evaluate_app.command("roadtype")
def evaluate_road_types(
    context: typer.Context,
    classifiers: Annotated[bool, typer.Option("--classifiers", help="Also run the paper's six classifiers.")] = False,
    ablation: Annotated[bool, typer.Option("--ablation", help="Also leave out each group of its features.")] = False,
    planted: Annotated[int, typer.Option(min=0, metavar="SEEDS", help="Also inject errors and measure recall.")] = 0,
    later: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also compare with the classes in this later extract.")
    ] = None,
    as_json: AsJson = False,
    plots: Plots = None,
) -> None:
    """Compare the predicted road classes with the tagged ones."""
    options = {"classifiers": classifiers, "ablation": ablation, "planted": planted, "later": later}
    print_evaluation(context, "roadtype", as_json, plots, **options)


@model_app.command("save")
def save_model(context: typer.Context, file: Path) -> None:
    """Write this database's road-type model to a file."""
    db = open_database(context)
    pipeline.ensure_stage_current(db, "roadtype")
    export_model(db, file)
    print(f"Wrote {file}.")


@model_app.command("use")
def use_model(context: typer.Context, file: Path) -> None:
    """Score this database's roads with a saved model, instead of learning from them."""
    import_model(open_database(context), file)
    print(f"The next `osmq refresh` or `osmq run` uses {file.name}.")


@model_app.command("forget")
def delete_model(context: typer.Context) -> None:
    """Delete the imported model, and train on this database's roads again."""
    delete_imported_model(open_database(context))
    print("The next `osmq refresh` learns from this region.")
