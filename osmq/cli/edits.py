"""osmq edits and osmq evaluate edits."""

import shutil
import textwrap
from datetime import datetime
from typing import Annotated

import typer

from osmq.cli.app import AsJson, app, evaluate_app, open_database
from osmq.cli.evaluate import print_evaluation
from osmq.cli.findings import Place, resolve_place
from osmq.cli.ingest import parse_timestamp_option
from osmq.cli.listing import Output, ensure_results
from osmq.cli.output import Format, print_lines, print_rows
from osmq.progress import log_message
lazy from osmq.db import Row

_DEFAULT_ROW_COUNT = 25
_MAX_LINE_WIDTH = 120
_COLUMNS = (
    *("error_probability", "edited_at", "action", "osm_type", "osm_id", "version", "name", "reason", "is_undone"),
    *("url", "changeset_url", "osmcha_url", "old_tags", "new_tags"),
)


@app.command("edits")
def list_edits(
    context: typer.Context,
    since: Annotated[
        datetime | None, typer.Option(parser=parse_timestamp_option, metavar="DATE", help="Edited then or later.")
    ] = None,
    place: Place = None,
    limit: Annotated[
        int | None,
        typer.Option(
            min=0, metavar="N", help=f"At most this many; 0 is all.  [default: {_DEFAULT_ROW_COUNT} in a table]"
        ),
    ] = None,
    output_format: Output = Format.TABLE,
    as_json: AsJson = False,
) -> None:
    """List recent edits, the most doubtful first."""
    db = open_database(context)
    ensure_results(db, "edits")
    output_format = Format.JSON if as_json else output_format
    max_row_count = _DEFAULT_ROW_COUNT if limit is None and output_format == Format.TABLE else limit or None
    area = resolve_place(db, place)
    rows = db.execute_script("edits/list_edits", since=since, area=area, row_count=max_row_count and max_row_count + 1)
    if output_format == Format.TABLE:
        for row in rows[:max_row_count]:
            print_lines(_format_edit(row))
    else:
        print_rows(rows[:max_row_count], output_format, _COLUMNS)
    if not rows:
        log_message("No edits match. They come from `osmq update`, a newer extract or a history file.")
    elif max_row_count and len(rows) > max_row_count:
        log_message("There are more edits. --limit 0 shows all.")


@evaluate_app.command("edits")
def evaluate_edits(context: typer.Context, as_json: AsJson = False) -> None:
    """The scores of edits, against the history's reverts and injected harmful edits."""
    print_evaluation(context, "edits", as_json, None)


def _format_edit(row: Row) -> list[str]:
    width, indent = min(shutil.get_terminal_size((_MAX_LINE_WIDTH, 0)).columns, _MAX_LINE_WIDTH), " " * 6
    subject = row["name"] or f"{row['osm_type']} {row['osm_id']}"
    status = "  [undone]" if row["is_undone"] else ""
    urls = filter(None, (row["url"], row["changeset_url"], row["osmcha_url"]))
    return [
        f"{row['error_probability']:>4.0%}  {subject}: {row['action']}, {row['edited_at']:%Y-%m-%d}{status}",
        *textwrap.wrap(row["reason"], width, initial_indent=indent, subsequent_indent=indent),
        indent + "  ".join(urls),
    ]
