"""osmq status and osmq settings."""

from datetime import UTC, datetime, timedelta
from typing import Annotated, Any

import typer

from osmq import __version__
from osmq.cli.app import AsJson, app, open_database
from osmq.cli.output import print_json, print_lines, print_table
from osmq.cli.update import parse_duration
from osmq.errors import OsmqError, UsageError
lazy from osmq import pipeline
lazy from osmq.db.settings import change_setting
lazy from osmq.ingest.osm.summary import describe_map


@app.command("status")
def print_status(
    context: typer.Context,
    as_json: AsJson = False,
    max_age: Annotated[
        timedelta | None,
        typer.Option(parser=parse_duration, metavar="TIME", help="Fail if the map is older, as in 2d."),
    ] = None,
) -> None:
    """Say what is loaded and up to date. Fails if a stage or the last update did."""
    db = open_database(context)
    info = db.connection.info
    states = [pipeline.get_stage_state(db, stage) for stage in pipeline.select_stages()]
    coverage = db.fetch_row("osmq.coverage")
    last_run = next(iter(db.execute_script("admin/get_last_run")), None)
    problems = [last_run["error"]] if last_run and last_run["error"] else pipeline.describe_failures(states)
    if max_age and not (coverage and coverage["data_date"] and datetime.now(UTC) - coverage["data_date"] <= max_age):
        problems.append(f"the map is older than {max_age}.")
    report: dict[str, Any] = {
        "version": __version__,
        "database": info.dbname,
        "healthy": not problems,
        "problems": problems,
        "map": coverage and {name: value for name, value in coverage.items() if name not in ("map_id", "geom")},
        "watched": db.fetch_rows("osmq.watched"),
        "stages": [{"stage": state.stage, "condition": state.status, "message": state.message} for state in states],
        "findings": db.execute_script("findings/count"),
        "last_run": last_run,
    }
    if as_json:
        print_json(report)
    else:
        print_lines([f"osmq {__version__}, database {info.dbname} at {info.host}:{info.port}"])
        print_lines(describe_map(db) or ["No map is loaded."])
        for table in filter(None, (report["watched"], report["stages"], report["findings"])):
            print()
            print_table(table)
    if problems:
        raise OsmqError(" ".join(problems))


@app.command("settings")
def manage_settings(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="A setting, or a prefix, such as a stage's name.")] = "",
    value: Annotated[str | None, typer.Argument(help='A number, or "default".')] = None,
) -> None:
    """List weights and thresholds, or change one. The next refresh uses it."""
    db = open_database(context)
    if value is not None:
        if not (setting := db.fetch_row("osmq.settings", name=name)):
            raise UsageError(f"there is no setting {name}. `osmq settings` lists them.")
        change_setting(db, name, _parse_setting_value(value, setting["lowest"], setting["highest"]))
    rows = sorted(
        (row for row in db.fetch_rows("osmq.settings") if row["name"].startswith(name)), key=lambda row: row["name"]
    )
    if not rows:
        raise UsageError(f"no setting begins with {name}. `osmq settings` lists them.")
    print_table([_format_setting(row) for row in rows])


def _format_setting(setting: dict[str, Any]) -> dict[str, str]:
    """Format a row of osmq.settings. A setting without a default is derived from the region, and shown as auto."""
    value, default = (
        "auto" if number is None else f"{number:.10g}" for number in (setting["value"], setting["default_value"])
    )
    effective_value = default if setting["value"] is None else value
    return {
        "name": setting["name"],
        "value": effective_value,
        "default": default,
        "description": setting["description"],
    }


def _parse_setting_value(text: str, minimum: float, maximum: float) -> float | None:
    if text.lower() == "default":
        return None
    try:
        if minimum <= float(text) <= maximum:
            return float(text)
    except ValueError:
        pass
    raise UsageError(
        f'expected a number from {minimum:g} to {maximum:g}, with a decimal point, or "default"; got "{text[:40]}".'
    )
