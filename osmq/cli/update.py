"""osmq update and osmq ingest changes."""

import re
from datetime import timedelta
from time import monotonic, sleep
from typing import Annotated

import typer
lazy import psycopg

from osmq.cli.app import Scheduler, app, ingest_app, open_database, use_scheduler
from osmq.cli.findings import print_findings
from osmq.cli.output import print_lines
from osmq.errors import OsmqError, format_error
from osmq.findings import FindingFilter
from osmq.progress import log_message
lazy from osmq.db import connect
lazy from osmq.ingest import changes
lazy from osmq.ingest.inputs import list_input_files, resolve_input_path
lazy from osmq.pipeline.update import change_watched_inputs, run_update

_MAX_NEW_FINDINGS_SHOWN = 10
_UNITS = {"s": "seconds", "m": "minutes", "min": "minutes", "h": "hours", "d": "days"}


def parse_duration(text: str) -> timedelta:
    match = re.fullmatch(r"(\d{1,5}(?:\.\d+)?) ?(s|min|m|h|d)", text.strip().lower())
    if not match or not float(match[1]):
        raise typer.BadParameter(f"write {text} as a number and s, m, h or d, as in 30m or 1h")
    return timedelta(**{_UNITS[match[2]]: float(match[1])})


@ingest_app.command("changes")
def ingest_changes(
    context: typer.Context,
    inputs: Annotated[
        list[str], typer.Argument(help=".osc or .osc.gz files, oldest first; a directory is sorted by name.")
    ],
) -> None:
    """Apply OSM change files to the loaded map."""
    files = [file for argument in inputs for file in list_input_files(resolve_input_path(argument), "changes")]
    print_lines(changes.load_files(open_database(context), files))


@app.command("update")
def update_region(
    context: typer.Context,
    server: Annotated[
        str | None, typer.Option(metavar="URL", help="Follow this replication server, from now on.")
    ] = None,
    watch: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="Read this directory or URL of rides or reports, from now on."),
    ] = None,
    unwatch: Annotated[list[str] | None, typer.Option(metavar="PATH", help="Stop reading it.")] = None,
    every: Annotated[
        timedelta | None,
        typer.Option(parser=parse_duration, metavar="TIME", help="Repeat at this interval, such as 1h."),
    ] = None,
    scheduler: Scheduler = None,
) -> None:
    """Fetch and apply replication diffs, read the watched inputs again, and refresh."""
    if watch or unwatch:
        change_watched_inputs(open_database(context), watch or (), unwatch or ())
    while every:
        next_start = monotonic() + every.total_seconds()
        try:
            _update_once(context, server, scheduler)
        except (OsmqError, psycopg.Error, OSError) as error:
            log_message(f"error: {format_error(error)}")
        sleep(max(next_start - monotonic(), 1))
    _update_once(context, server, scheduler)


def _update_once(context: typer.Context, server: str | None, scheduler: str | None) -> None:
    """Run one update on new connections, since the servers may have restarted after the previous one."""
    with use_scheduler(context, scheduler), connect(context.obj) as db:
        result = run_update(db, server)
        [run] = db.execute_script("admin/get_last_run")
        new_findings = FindingFilter(since=run["started_at"]).fetch_findings(db, _MAX_NEW_FINDINGS_SHOWN)
    counts = ", ".join(f"{run[f'{name}_findings']:,} {name}" for name in ("new", "fixed", "open"))
    print_lines(
        [*result.summary_lines, f"{run['started_at']:%Y-%m-%d %H:%M} Findings: {counts} ({run['seconds']:.1f} s)"]
    )
    print_findings(new_findings)
    if run["new_findings"] > len(new_findings) > 0:
        print(f"`osmq findings --since {run['started_at']:%Y-%m-%dT%H:%M:%SZ}` lists all new findings.")
    print(end="", flush=True)
    if result.errors:
        raise OsmqError("\n".join(result.errors))
