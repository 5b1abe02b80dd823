"""osmq run and osmq refresh."""

import shlex
import textwrap
from collections.abc import Sequence
from typing import Annotated

import typer

from osmq.cli.app import Scheduler, app, open_database, use_scheduler
from osmq.cli.findings import print_findings
from osmq.cli.ingest import AreaOption, AtOption, EncodingOption, ReplaceOption
from osmq.cli.output import print_lines
from osmq.cli.traces import MatcherOption, Mode
from osmq.errors import OsmqError, UsageError
from osmq.progress import format_count
lazy from osmq import pipeline
lazy from osmq.db import Database
lazy from osmq.db.connection import is_url
lazy from osmq.findings import FindingFilter
lazy from osmq.ingest.inputs import group_by_input_type, resolve_input_path
lazy from osmq.pipeline import StageState
lazy from osmq.pipeline.loading import load_inputs
lazy from osmq.stages.traces.engines import set_engine

_TOP_FINDING_COUNT = 10


@app.command("run")
def run_pipeline(
    context: typer.Context,
    inputs: Annotated[list[str], typer.Argument(help="Files, directories, URLs or a Geofabrik region name.")],
    area: AreaOption = None,
    replace: ReplaceOption = False,
    at: AtOption = None,
    mode: Mode = None,
    encoding: EncodingOption = None,
    matcher: MatcherOption = None,
    scheduler: Scheduler = None,
) -> None:
    """Load the inputs, bring all results up to date, and print a summary."""
    paths_by_type = group_by_input_type([resolve_input_path(argument, may_be_region=True) for argument in inputs])
    if "osm" not in paths_by_type and (area or replace or at):
        raise UsageError("--area, --replace and --at apply to a map, and none of the inputs is one.")
    db = open_database(context)
    _set_matcher(db, matcher)
    with use_scheduler(context, scheduler), db.acquire_write_lock():
        summary_lines = load_inputs(db, paths_by_type, area, replace, at, mode, encoding)
        states = pipeline.refresh_stages(db)
    print_lines([*summary_lines, ""])
    _print_states(db, states)
    _print_top_findings(db)
    _print_next_steps(context.obj, states)
    _raise_on_failure(states)


@app.command("refresh")
def refresh_results(
    context: typer.Context,
    stages: Annotated[list[str] | None, typer.Argument(help="Only these stages.")] = None,
    full: Annotated[bool, typer.Option("--full", help="Also recompute what is up to date.")] = False,
    matcher: MatcherOption = None,
    scheduler: Scheduler = None,
) -> None:
    """Bring results up to date."""
    db = open_database(context)
    _set_matcher(db, matcher)
    with use_scheduler(context, scheduler):
        states = pipeline.refresh_stages(db, stages or (), full)
    _print_states(db, states)
    _raise_on_failure(states)


def _set_matcher(db: Database, matcher: str | None) -> None:
    if matcher:
        set_engine(db, matcher)


def _print_states(db: Database, states: Sequence[StageState]) -> None:
    for state in states:
        prefix = {"skipped": "skipped, ", "failed": "failed, "}.get(state.status, "")
        lines = pipeline.get_stage_summary(db, state.stage) if state.status == "done" else [f"{prefix}{state.message}"]
        print_lines(f"{'' if index else state.stage:<11} {line}" for index, line in enumerate(lines))


def _print_top_findings(db: Database) -> None:
    counts = {row["kind"]: row["findings"] for row in db.execute_script("findings/count") if row["status"] == "open"}
    if counts:
        kinds = ", ".join(f"{count:,} {kind}" for kind, count in counts.items())
        print(f"\n{textwrap.fill(f'{format_count(sum(counts.values()), "open finding")}: {kinds}.', 120)}")
        print("Those with the highest priority:")
        print_findings(FindingFilter().fetch_findings(db, _TOP_FINDING_COUNT))


def _print_next_steps(target: str, states: Sequence[StageState]) -> None:
    program = "osmq" if target == "osmq" or is_url(target) else f"osmq --db {shlex.quote(target)}"
    suggestions = {
        "findings": "list the findings; also by --kind or --place, and as CSV or JSON",
        "serve": "review them on a map, in your browser",
        "review ID dismissed": "review one; a dismissed finding does not return",
        "evaluate STAGE": "measure a stage's model on this region",
        "db url": "print the address for psql and QGIS",
    }
    if any(state.stage == "reports" and state.status == "done" for state in states):
        suggestions = {"reports": "list the crowd reports, urgent first", **suggestions}
    print("\nNext:")
    print_lines(f"  {program} {command:<20} {purpose}" for command, purpose in suggestions.items())


def _raise_on_failure(states: Sequence[StageState]) -> None:
    if failed_stages := [state.stage for state in states if state.status == "failed"]:
        raise OsmqError(f"{', '.join(failed_stages)} failed and kept the earlier results.")
