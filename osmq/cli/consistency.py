"""osmq evaluate consistency."""

from typing import Annotated

import typer

from osmq.cli.app import AsJson, evaluate_app
from osmq.cli.evaluate import print_evaluation


@evaluate_app.command("consistency")
def evaluate_consistency(
    context: typer.Context,
    planted: Annotated[int, typer.Option(min=1, max=1000, metavar="N", help="How many errors of each kind.")] = 50,
    as_json: AsJson = False,
) -> None:
    """How many injected tag errors are found, and restored to their value."""
    print_evaluation(context, "consistency", as_json, None, error_count=planted)
