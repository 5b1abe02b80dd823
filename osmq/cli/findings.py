"""osmq findings and osmq review."""

import getpass
import shutil
import sys
import textwrap
from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum
from typing import Annotated, Any

import typer

from osmq.cli.app import AsJson, app, open_database
from osmq.cli.ingest import parse_timestamp_option
from osmq.cli.listing import Output, compute_exclusive_end
from osmq.cli.output import Format, confirm_action, print_lines, print_rows
from osmq.errors import UsageError
from osmq.findings import COLUMNS, VERDICTS, FindingFilter, Status, review_findings, suggest_places_on_error
from osmq.progress import format_count, log_message
lazy from osmq.db import Database, Row
lazy from osmq.ingest.area import resolve_area

_DEFAULT_ROW_COUNT = 25
_MAX_EDITS_SHOWN = 3

StatusChoice = StrEnum("StatusChoice", [*Status, "all"])  # type: ignore[misc]
Kinds = Annotated[list[str] | None, typer.Option("--kind", help="Of this kind, such as road_class. May be repeated.")]
Statuses = Annotated[
    list[StatusChoice] | None,
    typer.Option(
        "--status",
        case_sensitive=False,
        metavar="STATUS",
        help=f"{', '.join(Status)} or all. May be repeated.  [default: open]",
    ),
]
Place = Annotated[
    str | None,
    typer.Option("--place", "--area", help="In a named place, a box (west,south,east,north) or a polygon file."),
]
Since = Annotated[
    datetime | None, typer.Option(parser=parse_timestamp_option, metavar="DATE", help="First seen then or later.")
]
Until = Annotated[
    datetime | None, typer.Option(parser=parse_timestamp_option, metavar="DATE", help="First seen then or earlier.")
]
MinConfidence = Annotated[
    float | None, typer.Option(min=0, max=1, metavar="P", help="With at least this confidence, such as 0.8.")
]
Search = Annotated[
    str | None, typer.Option(metavar="TEXT", help="By name, by the name of a place, or by an id such as way/123.")
]


@app.command("findings")
def list_findings(
    context: typer.Context,
    kinds: Kinds = None,
    statuses: Statuses = None,
    place: Place = None,
    since: Since = None,
    until: Until = None,
    min_confidence: MinConfidence = None,
    search: Search = None,
    limit: Annotated[
        int | None,
        typer.Option(
            min=0, metavar="N", help=f"At most this many; 0 is all.  [default: {_DEFAULT_ROW_COUNT} in a table]"
        ),
    ] = None,
    output_format: Output = Format.TABLE,
    as_json: AsJson = False,
) -> None:
    """List findings, highest priority first."""
    db = open_database(context)
    finding_filter = build_finding_filter(db, kinds, statuses, place, since, until, min_confidence, search)
    if as_json or output_format != Format.TABLE:
        print_rows(finding_filter.fetch_findings(db, limit or None), Format.JSON if as_json else output_format, COLUMNS)
        return
    rows = finding_filter.fetch_findings(db, _DEFAULT_ROW_COUNT if limit is None else limit or None)
    print_findings(rows)
    total_count = finding_filter.count_findings(db)
    if total_count > len(rows):
        log_message(f"These are {len(rows)} of {total_count:,}. --limit 0 shows all.")
    elif not total_count:
        log_message("No findings match. `osmq status` says what is loaded and computed.")


@app.command("review")
def add_review(
    context: typer.Context,
    arguments: Annotated[
        list[str],
        typer.Argument(metavar="[ID]... VERDICT", help="confirmed, dismissed, needs_survey or, to undo, open."),
    ],
    note: Annotated[str | None, typer.Option(help="An explanation for the next reviewer.")] = None,
    value: Annotated[
        str | None, typer.Option(help="With confirmed: the correct value or tag, which replaces the proposal.")
    ] = None,
    reviewer: Annotated[
        str | None, typer.Option("--by", metavar="NAME", help="The reviewer.  [default: your login]")
    ] = None,
    kinds: Kinds = None,
    statuses: Statuses = None,
    place: Place = None,
    since: Since = None,
    until: Until = None,
    min_confidence: MinConfidence = None,
    yes: Annotated[bool, typer.Option("--yes", help="With a filter: do not ask on a terminal.")] = False,
) -> None:
    """Review the findings with the given ids, or all that a filter selects."""
    *id_arguments, verdict = (argument.lower() for argument in arguments)
    filter_options = kinds, statuses, place, since, until, min_confidence
    has_filter = any(option is not None for option in filter_options)
    if verdict not in VERDICTS or not all(text.isdecimal() and len(text) < 19 for text in id_arguments):
        raise UsageError(f"expected finding ids and one of {', '.join(VERDICTS)}; got {' '.join(arguments)[:80]}.")
    if bool(id_arguments) == has_filter:
        raise UsageError("give either the ids of findings, or a filter such as --kind or --place.")
    db = open_database(context)
    selected_rows = build_finding_filter(db, *filter_options).fetch_findings(db) if has_filter else []
    finding_ids = [*dict.fromkeys(map(int, id_arguments)), *(row["finding_id"] for row in selected_rows)]
    if finding_ids:
        if has_filter and sys.stdin.isatty():
            confirm_action(f"Mark {format_count(len(finding_ids), 'finding')} as {verdict}?", yes)
        review_findings(db, finding_ids, verdict, note, reviewer or get_login_name(), value)
    print(f"Marked {format_count(len(finding_ids), 'finding')} as {verdict}.")


def print_findings(rows: Sequence[Row]) -> None:
    width = min(shutil.get_terminal_size((120, 0)).columns, 120)
    for row in rows:
        subject = row["name"] or (f"{row['osm_type']} {row['osm_id']}" if row["osm_id"] else "")
        status = "" if row["status"] == Status.OPEN else f"  [{row['status']}]"
        title = ": ".join(filter(None, (subject, _describe_edits(row["edits"])))) or row["kind"]
        print_lines(
            [
                f"{row['confidence']:>4.0%}  {title}{status}",
                *textwrap.wrap(row["reason"], width, initial_indent=" " * 6, subsequent_indent=" " * 6),
                f"      {row['url']}  {row['kind']}  id {row['finding_id']}",
            ]
        )


def _describe_edits(edits: Sequence[Row]) -> str:
    changes = list(dict.fromkeys(_describe_edit(edit["key"], edit["old_value"], edit["new_value"]) for edit in edits))
    object_count = len({(edit["osm_type"], edit["osm_id"]) for edit in edits})
    description = ", ".join(changes[:_MAX_EDITS_SHOWN] + ["..."] * (len(changes) > _MAX_EDITS_SHOWN))
    return description + (f" (on {object_count:,} objects)" if object_count > 1 else "")


def _describe_edit(key: str, old_value: str | None, new_value: str | None) -> str:
    if old_value is None:
        return f"add {key}={new_value}"
    return f"remove {key}={old_value}" if new_value is None else f"{key}={old_value} -> {new_value}"


def build_finding_filter(
    db: Database,
    kinds: list[str] | None,
    statuses: list[StatusChoice] | None,
    place: str | None,
    since: datetime | None,
    until: datetime | None,
    min_confidence: float | None,
    search: str | None = None,
) -> FindingFilter:
    status_names = [str(status) for status in statuses] if statuses else [Status.OPEN.value]
    return FindingFilter(
        kinds=kinds or None,
        statuses=None if "all" in status_names else status_names,
        since=since,
        until=compute_exclusive_end(until),
        min_confidence=min_confidence,
        area=resolve_place(db, place),
        search=search or None,
    )


def resolve_place(db: Database, place: str | None) -> Any:
    """Return the Shapely geometry that the value of --place names, or None."""
    if not place:
        return None
    with suggest_places_on_error(db, place):
        return resolve_area(db, place)


def get_login_name() -> str:
    try:
        return getpass.getuser()
    except KeyError, OSError:  # A container's user may have no name.
        return "unknown"
