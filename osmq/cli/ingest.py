"""The command `osmq ingest osm`, and the options that the loading commands share."""

from datetime import UTC, datetime
from typing import Annotated
from zoneinfo import ZoneInfo

import typer

from osmq.cli.app import ingest_app, open_database
from osmq.cli.output import print_lines
from osmq.errors import UsageError
lazy from osmq.ingest.inputs import list_input_files, resolve_input_path
lazy from osmq.ingest.osm.load import load_map


def parse_timestamp_option(text: str) -> datetime:
    """Parse an ISO 8601 date or timestamp. One without a UTC offset is in UTC."""
    try:
        timestamp = datetime.fromisoformat(text)
    except ValueError:
        raise typer.BadParameter(f"write {text} as YYYY-MM-DD or YYYY-MM-DDTHH:MM") from None
    return timestamp if timestamp.tzinfo else timestamp.replace(tzinfo=UTC)


def parse_time_zone_option(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except KeyError, ValueError, OSError:
        raise UsageError(f"there is no time zone {name}. Write it as in Europe/Lisbon.") from None


def parse_encoding_option(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError, ValueError:
        raise typer.BadParameter(f"{name} is not a text encoding. Use a name such as cp1250 or utf-8") from None
    return name


AreaOption = Annotated[
    str | None,
    typer.Option(help="Load only a box (west,south,east,north), a polygon file's area, or a boundary by its name."),
]
ReplaceOption = Annotated[
    bool, typer.Option("--replace", help="Replace a map of another region. Reviews and labels stay.")
]
AtOption = Annotated[
    datetime | None,
    typer.Option(parser=parse_timestamp_option, metavar="DATE", help="Load a history file's state at this time."),
]
EncodingOption = Annotated[
    str | None,
    typer.Option(
        parser=parse_encoding_option,
        metavar="NAME",
        help="The encoding of CSV and JSON, as in cp1250. Default: detected.",
    ),
]


@ingest_app.command("osm")
def ingest_osm(
    context: typer.Context,
    inputs: Annotated[
        list[str], typer.Argument(help="Files, directories, URLs or Geofabrik region names. They are merged.")
    ],
    area: AreaOption = None,
    replace: ReplaceOption = False,
    at: AtOption = None,
) -> None:
    """Load an OSM extract or history file."""
    paths = [resolve_input_path(argument, may_be_region=True) for argument in inputs]
    files = [file for path in paths for file in list_input_files(path, "osm")]
    print_lines(load_map(open_database(context), files, area, replace, at))
