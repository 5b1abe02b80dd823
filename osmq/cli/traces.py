"""The commands of the traces stage."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated

import typer

from osmq.cli.app import AsJson, create_command_group, evaluate_app, open_database
from osmq.cli.evaluate import Plots, print_evaluation
from osmq.cli.ingest import parse_time_zone_option, parse_timestamp_option
from osmq.cli.listing import Limit, Output, compute_exclusive_end, ensure_results, print_listing
from osmq.cli.output import Format
from osmq.errors import OsmqError, UsageError
from osmq.progress import format_count, log_message
from osmq.stages.traces.engines import Engine
lazy from osmq import pipeline
lazy from osmq.db import Database
lazy from osmq.evaluation.traces.paper import VariantGrid
lazy from osmq.ingest.traces import remove_traces

traces_app = create_command_group("traces", "List or remove GPS traces; show their slices, usage, waits and detours.")

_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")


class TravelMode(StrEnum):
    BIKE = "bike"
    FOOT = "foot"
    CAR = "car"


Mode = Annotated[
    TravelMode | None,
    typer.Option(case_sensitive=False, help="For traces that state no activity. Default: bike, or foot if slow."),
]
MatcherOption = Annotated[
    Engine | None, typer.Option(case_sensitive=False, help="Match traces with this engine from now on.")
]


@traces_app.command("list")
def list_traces(
    context: typer.Context, limit: Limit = None, output: Output = Format.TABLE, as_json: AsJson = False
) -> None:
    """List the loaded traces, and those that were set aside."""
    db = open_database(context)
    print_listing(
        lambda max_rows: db.execute_script("traces/list_traces", max_rows=max_rows), "traces", limit, output, as_json
    )


@traces_app.command("remove")
def delete_traces(
    context: typer.Context,
    names: Annotated[
        list[str] | None, typer.Argument(help="Names, ids, or the files or directories they came from.")
    ] = None,
    remove_all: Annotated[bool, typer.Option("--all", help="Remove every trace.")] = False,
) -> None:
    """Remove traces and all that was derived from them. Their files and labels stay."""
    if bool(names) == remove_all:
        raise UsageError("name the traces to remove, or give --all.")
    db = open_database(context)
    print(f"Removed {format_count(remove_traces(db, names or None), 'trace')}.")
    if db.fetch_row("osmq.stages", stage="traces"):
        pipeline.ensure_stage_current(db, "traces")


@traces_app.command("slices")
def list_slices(
    context: typer.Context,
    anomalous: Annotated[bool, typer.Option("--anomalous", help="Only those that the map does not explain.")] = False,
    limit: Limit = None,
    output: Output = Format.TABLE,
    as_json: AsJson = False,
) -> None:
    """List the slices with their causes. Fill in the CSV's labels for `osmq label traces`."""
    db = open_database(context)
    ensure_results(db, "traces")
    noun = "anomalous slices" if anomalous else "slices"
    print_listing(
        lambda max_rows: db.execute_script("traces/list_slices", only_anomalous=anomalous, max_rows=max_rows),
        noun,
        limit,
        output,
        as_json,
    )


@traces_app.command("usage")
def list_usage(
    context: typer.Context,
    since: Annotated[
        datetime | None, typer.Option(parser=parse_timestamp_option, metavar="DATE", help="Ridden then or later.")
    ] = None,
    until: Annotated[
        datetime | None, typer.Option(parser=parse_timestamp_option, metavar="DATE", help="Ridden then or earlier.")
    ] = None,
    weekdays: Annotated[str | None, typer.Option(metavar="DAYS", help="Such as mon-fri or sat,sun.")] = None,
    hours: Annotated[
        str | None, typer.Option("--hours", metavar="HOURS", help="Such as 7-9,17; 7-9 ends at 9:59.")
    ] = None,
    zone: Annotated[str, typer.Option(help="The time zone of weekdays and hours, such as Europe/Lisbon.")] = "UTC",
    limit: Limit = None,
    output: Output = Format.TABLE,
    as_json: AsJson = False,
) -> None:
    """Rides and median speed per edge and direction, by descending ride count."""
    parse_time_zone_option(zone)
    days = weekdays and [
        day + 1 for day in _parse_index_ranges(weekdays, _WEEKDAYS, "--weekdays takes days, as in mon-fri,sun.")
    ]
    hour_indices = hours and _parse_index_ranges(
        hours, tuple(map(str, range(24))), "--hours takes hours from 0 to 23, as in 7-9,17."
    )
    db = open_database(context)
    ensure_results(db, "traces")
    if since or until or days or hour_indices:
        _check_dates(db)
    period = {
        "since": since,
        "until": compute_exclusive_end(until),
        "weekdays": days,
        "hours": hour_indices,
        "zone": zone,
    }
    print_listing(
        lambda max_rows: db.execute_script("traces/list_usage", **period, max_rows=max_rows),
        "ridden edges in that period" if since or until or days or hour_indices else "ridden edges",
        limit,
        output,
        as_json,
    )
    log_message(pipeline.get_stage_summary(db, "traces")[0])


@traces_app.command("infrastructure")
def list_infrastructure(
    context: typer.Context, limit: Limit = None, output: Output = Format.TABLE, as_json: AsJson = False
) -> None:
    """Kilometres ridden and speed by kind of cycle infrastructure."""
    db = open_database(context)
    _print_results(db, "traces/list_infrastructure", "ridden edges", limit, output, as_json)
    log_message(pipeline.get_stage_summary(db, "traces")[0])


@traces_app.command("junctions")
def list_junctions(
    context: typer.Context, limit: Limit = None, output: Output = Format.TABLE, as_json: AsJson = False
) -> None:
    """Waiting time per junction, by descending total."""
    db = open_database(context)
    _print_results(db, "traces/list_junctions", "junctions that a trace with times passes", limit, output, as_json)
    [counts] = db.execute_script("traces/count_traces")
    if counts["untimed_count"]:
        log_message(f"Left out {format_count(counts['untimed_count'], 'trace')} without times.")


@traces_app.command("detours")
def list_detours(
    context: typer.Context,
    trips: Annotated[bool, typer.Option("--trips", help="List each trip, by descending detour.")] = False,
    limit: Limit = None,
    output: Output = Format.TABLE,
    as_json: AsJson = False,
) -> None:
    """How much longer the trips are than their shortest permitted routes."""
    db = open_database(context)
    script = "traces/list_trips" if trips else "traces/list_detours"
    _print_results(db, script, "trips between two places on mapped ways", limit, output, as_json)
    [counts] = db.execute_script("traces/count_traces")
    if counts["round_trip_count"]:
        log_message(f"Without a shortest route: {format_count(counts['round_trip_count'], 'round trip')}.")


def _check_dates(db: Database) -> None:
    """Say which traces a period can select. Raise OsmqError if no trace has a date."""
    [counts] = db.execute_script("traces/count_traces")
    if not counts["trace_count"]:
        return
    traces = format_count(counts["trace_count"], "trace")
    if counts["undated_count"] == counts["trace_count"]:
        raise OsmqError(
            f"--since, --until, --weekdays and --hours need dates and times, and no trace has them ({traces} loaded). "
            "Omit these options, or load the traces again with --time if they are tables."
        )
    undated = f"; {counts['undated_count']:,} of {traces} have no date and are left out" * bool(counts["undated_count"])
    log_message(
        f"The traces are from {counts['first_started_at']:%Y-%m-%d} to {counts['last_started_at']:%Y-%m-%d}{undated}."
    )


def _parse_index_ranges(text: str, names: tuple[str, ...], hint: str) -> list[int]:
    """Parse a comma-separated list of `names` and ranges into indices. A range may wrap around, as in 22-5."""
    indices: list[int] = []
    for item in text.casefold().split(","):
        ends = [end.strip()[:3].removeprefix("0") or end.strip() for end in item.split("-")]
        if len(ends) > 2 or not set(ends) <= set(names):
            raise UsageError(f'"{item}" is invalid: {hint}')
        first, last = names.index(ends[0]), names.index(ends[-1])
        indices += [(first + step) % len(names) for step in range((last - first) % len(names) + 1)]
    return indices


@evaluate_app.command("traces")
def evaluate_traces(
    context: typer.Context,
    as_json: AsJson = False,
    plots: Plots = None,
    grid: Annotated[
        bool, typer.Option("--grid", help="Try all of the paper's variants; the next four options restrict them.")
    ] = False,
    classifier: Annotated[list[str] | None, typer.Option(help="lr, svc, knn, dt, rf, nb, xgb or ada.")] = None,
    selection: Annotated[list[str] | None, typer.Option(help="none, corr, info-gain, pca or anova.")] = None,
    scale: Annotated[bool | None, typer.Option("--scale/--no-scale", help="Standardise the measures.")] = None,
    resampling: Annotated[list[str] | None, typer.Option(help="For causes: none, smote or smote-u.")] = None,
    search: Annotated[
        int, typer.Option(min=0, metavar="N", help="Tune each variant with N iterations of random search.")
    ] = 0,
) -> None:
    """Anomalies and their causes, on faults injected under your traces and on your labels."""
    uses_grid = grid or classifier or selection or resampling or scale is not None
    variants = VariantGrid.from_options(classifier, selection, scale, resampling) if uses_grid else None
    print_evaluation(context, "traces", as_json, plots, grid=variants, search=search)


def _print_results(
    db: Database, script: str, row_description: str, limit: int | None, output: Format, as_json: bool
) -> None:
    ensure_results(db, "traces")
    print_listing(
        lambda max_rows: db.execute_script(script, max_rows=max_rows), row_description, limit, output, as_json
    )
