"""The command groups, and the options that all commands share."""

from contextlib import AbstractContextManager
from typing import Annotated, Any

import typer

from osmq import __version__
lazy from osmq.db import Database, connect
lazy from osmq.db.executors import use_executor

_TYPER_OPTIONS: dict[str, Any] = {"no_args_is_help": True, "rich_markup_mode": None, "pretty_exceptions_enable": False}

app = typer.Typer(
    help="What in your OpenStreetMap region is probably wrong or missing, how sure that is, and why.",
    epilog="Start with: osmq run REGION.osm.pbf",
    add_completion=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    **_TYPER_OPTIONS,
)
ingest_app = typer.Typer(help="Load one kind of input, without a refresh.", **_TYPER_OPTIONS)
evaluate_app = typer.Typer(
    help="Measure the findings, or compare a stage with its paper's method and a baseline.", **_TYPER_OPTIONS
)
app.add_typer(ingest_app, name="ingest")
app.add_typer(evaluate_app, name="evaluate")

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Scheduler = Annotated[
    str | None,
    typer.Option(envvar="OSMQ_SCHEDULER", metavar="ADDRESS", help="Run the batches on this Dask scheduler's workers."),
]


def create_command_group(name: str, help_text: str) -> typer.Typer:
    group = typer.Typer(help=help_text, **_TYPER_OPTIONS)
    app.add_typer(group, name=name)
    return group


def open_database(context: typer.Context) -> Database:
    """Connect to the database that --db names, until the command ends."""
    return context.with_resource(connect(context.obj))


def use_scheduler(context: typer.Context, scheduler: str | None) -> AbstractContextManager[None]:
    """Use the executor that --scheduler selects, which may precede or follow the command."""
    return use_executor(scheduler or context.meta["scheduler"])


def _print_version(is_requested: bool) -> None:
    if is_requested:
        print(f"osmq {__version__}")
        raise typer.Exit


@app.callback()
def _store_global_options(
    context: typer.Context,
    db: Annotated[
        str,
        typer.Option(
            envvar="OSMQ_DB", metavar="NAME_OR_URL", help="A database on the embedded server, or a postgresql:// URL."
        ),
    ] = "osmq",
    scheduler: Scheduler = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    context.obj, context.meta["scheduler"] = db, scheduler
