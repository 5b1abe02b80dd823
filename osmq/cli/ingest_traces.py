"""The command `osmq ingest traces`."""

from typing import Annotated

import typer

from osmq.cli.app import ingest_app, open_database
from osmq.cli.ingest import EncodingOption
from osmq.cli.output import print_lines
from osmq.cli.traces import Mode
lazy from osmq.ingest.inputs import resolve_input_path
lazy from osmq.ingest.traces import load_files
lazy from osmq.ingest.traces.track import ReadOptions


@ingest_app.command("traces")
def ingest_traces(
    context: typer.Context,
    inputs: Annotated[
        list[str], typer.Argument(help="GPX, TCX, FIT, CSV or GeoJSON files; directories, zips or URLs.")
    ],
    mode: Mode = None,
    lat: Annotated[str | None, typer.Option(metavar="COLUMN", help="A table's latitude column.")] = None,
    lon: Annotated[str | None, typer.Option(metavar="COLUMN", help="A table's longitude column.")] = None,
    time: Annotated[str | None, typer.Option(metavar="COLUMN", help="A table's time column.")] = None,
    trace: Annotated[str | None, typer.Option(metavar="COLUMN", help="The column that identifies each trace.")] = None,
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="How to read a date such as 01/02/2024.")
    ] = None,
    encoding: EncodingOption = None,
) -> None:
    """Load GPS traces."""
    paths = [resolve_input_path(argument) for argument in inputs]
    options = ReadOptions(lat, lon, time, trace, day_first, encoding)
    print_lines(load_files(open_database(context), paths, mode, options))
