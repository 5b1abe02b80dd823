"""Options, row limits and the refresh that the listing commands share."""

from collections.abc import Callable, Sequence
from datetime import datetime, time, timedelta
from typing import Annotated

import typer

from osmq.cli.output import Format, Rows, print_rows
from osmq.progress import log_message
lazy from osmq import pipeline
lazy from osmq.db import Database

_DEFAULT_ROW_COUNT = 20

Output = Annotated[Format, typer.Option("--format", case_sensitive=False, help="How to print the list.")]
Limit = Annotated[
    int | None,
    typer.Option(min=0, metavar="N", help=f"At most this many; 0 is all.  [default: {_DEFAULT_ROW_COUNT} in a table]"),
]


def print_listing(
    fetch_rows: Callable[[int | None], Rows],
    noun: str,
    limit: int | None,
    output: Format,
    as_json: bool,
    columns: Sequence[str] = (),
) -> None:
    """Print `fetch_rows(limit)`, where None is no limit. Only a table has a default `limit`."""
    output = Format.JSON if as_json else output
    max_row_count = _DEFAULT_ROW_COUNT if limit is None and output == Format.TABLE else limit or None
    rows = fetch_rows(max_row_count and max_row_count + 1)
    print_rows(rows[:max_row_count], output, columns)
    if not rows:
        log_message(f"There are no {noun}.")
    elif max_row_count and len(rows) > max_row_count:
        log_message(f"There are more {noun}. --limit 0 shows all.")


def ensure_results(db: Database, stage_name: str) -> None:
    """Refresh a stale stage, but do not wait for another writer while earlier results can be listed."""
    if pipeline.get_stage_state(db, *pipeline.select_stages([stage_name])).status == "done":
        return
    if db.fetch_row("osmq.stages", stage=stage_name, outcome="done") and db.execute_script("admin/find_other_writer"):
        log_message("A load or a refresh is running. These are the results from before it.")
        return
    pipeline.ensure_stage_current(db, stage_name)


def compute_exclusive_end(until: datetime | None) -> datetime | None:
    """Return the first instant after the value of --until. A date without a time includes that whole day."""
    return until and until + (timedelta(days=1) if until.time() == time.min else timedelta(seconds=1))
