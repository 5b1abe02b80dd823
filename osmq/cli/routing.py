"""The command of the routing stage."""

from typing import Annotated

import typer

from osmq.cli.app import AsJson, evaluate_app
from osmq.cli.evaluate import print_evaluation


@evaluate_app.command("routing")
def evaluate_routing(
    context: typer.Context,
    fault_count: Annotated[
        int, typer.Option("--planted", min=1, help="The maximum number of faults of each type to inject.")
    ] = 100,
    seed: Annotated[int, typer.Option(min=0, help="Selects where they are injected.")] = 0,
    as_json: AsJson = False,
) -> None:
    """How many injected gaps, cut-off streets and one-way dead ends are found. The map stays unchanged."""
    print_evaluation(context, "routing", as_json, None, fault_count=fault_count, seed=seed)
