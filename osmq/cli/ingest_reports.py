"""osmq ingest reports and osmq ingest gazetteer."""

from datetime import UTC
from typing import Annotated, Any

import typer

from osmq.cli.app import ingest_app, open_database
from osmq.cli.ingest import EncodingOption, parse_time_zone_option
from osmq.cli.output import print_lines
from osmq.errors import UsageError
lazy from osmq.ingest import gazetteer, reports
lazy from osmq.ingest.inputs import list_input_files, resolve_input_path
lazy from osmq.ingest.reports.columns import LoadOptions

InputsArgument = Annotated[list[str], typer.Argument(help="Files, directories or URLs.")]


def _declare_column_option(name: str, content: str) -> Any:
    return typer.Option(name, metavar="COLUMN", help=f"The column with {content}.")


@ingest_app.command("reports")
def ingest_reports(
    context: typer.Context,
    inputs: InputsArgument,
    id_column: Annotated[str | None, _declare_column_option("--id", "each report's id")] = None,
    text: Annotated[str | None, _declare_column_option("--text", "the message")] = None,
    title: Annotated[str | None, _declare_column_option("--title", "the title")] = None,
    date: Annotated[str | None, _declare_column_option("--date", "the date")] = None,
    location: Annotated[str | None, _declare_column_option("--location", "the location as text")] = None,
    lat: Annotated[str | None, _declare_column_option("--lat", "the latitude")] = None,
    lon: Annotated[str | None, _declare_column_option("--lon", "the longitude")] = None,
    label: Annotated[str | None, _declare_column_option("--label", "verdicts to train on")] = None,
    credible: Annotated[
        str | None, typer.Option(metavar="VALUE", help="The label that means credible; all others mean unreliable.")
    ] = None,
    day_first: Annotated[
        bool | None,
        typer.Option("--day-first/--month-first", help="How to read 01/02/2024, if the column is ambiguous."),
    ] = None,
    timezone: Annotated[
        str | None, typer.Option(metavar="ZONE", help="The time zone of times without an offset.  [default: UTC]")
    ] = None,
    deployment: Annotated[str | None, typer.Option(help="Add to the deployment with this name, or create it.")] = None,
    encoding: EncodingOption = None,
) -> None:
    """Load crowd reports: Ushahidi exports, or any CSV, Excel or GeoJSON table with a text column."""
    if credible and not label:
        raise UsageError(f"--credible {credible} names a value of a label column. Name that column with --label.")
    zone = parse_time_zone_option(timezone) if timezone else UTC
    options = LoadOptions(
        id_column, text, title, date, location, lat, lon, label, credible, day_first, zone, deployment, encoding
    )
    predicate = reports.has_table_suffix if text else None
    paths = [
        path for argument in inputs for path in list_input_files(resolve_input_path(argument), "reports", predicate)
    ]
    print_lines(reports.load_files(open_database(context), paths, options))


@ingest_app.command("gazetteer")
def ingest_gazetteer(context: typer.Context, inputs: InputsArgument, encoding: EncodingOption = None) -> None:
    """Load place names for crowd reports: GeoNames files, or a table of name, latitude and longitude."""
    paths = [path for argument in inputs for path in list_input_files(resolve_input_path(argument), "gazetteer")]
    print_lines(gazetteer.load_files(open_database(context), paths, encoding))
