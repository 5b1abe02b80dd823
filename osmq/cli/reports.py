"""osmq reports, osmq remove and osmq evaluate reports."""

import json
import shutil
import textwrap
from collections.abc import Iterable
from contextlib import closing
from datetime import datetime
from enum import StrEnum
from itertools import chain, islice
from typing import Annotated, cast

import typer

from osmq.cli.app import AsJson, app, create_command_group, evaluate_app, open_database
from osmq.cli.evaluate import Plots, print_evaluation
from osmq.cli.findings import Place
from osmq.cli.ingest import parse_timestamp_option
from osmq.cli.listing import Limit, compute_exclusive_end, ensure_results
from osmq.cli.output import Rows, Yes, confirm_action, print_csv, print_lines
from osmq.errors import OsmqError
from osmq.progress import format_count, log_message
lazy from osmq import pipeline
lazy from osmq.db import Database, Row
lazy from osmq.stages.reports import listing, removal

_DEFAULT_ROW_COUNT = 20


class ReportFormat(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"
    GEOJSON = "geojson"


remove_app = create_command_group("remove", "Remove crowd reports, or a whole deployment.")


@app.command("reports")
def list_reports(
    context: typer.Context,
    terms: Annotated[
        list[str] | None, typer.Argument(help="Words or quoted phrases. Reports with more of them come first.")
    ] = None,
    place: Place = None,
    since: Annotated[
        datetime | None, typer.Option(parser=parse_timestamp_option, metavar="DATE", help="Dated then or later.")
    ] = None,
    until: Annotated[
        datetime | None, typer.Option(parser=parse_timestamp_option, metavar="DATE", help="Dated then or earlier.")
    ] = None,
    deployment: Annotated[str | None, typer.Option(help="Only those of this deployment.")] = None,
    categories: Annotated[
        list[str] | None,
        typer.Option("--category", help="Only those whose category contains this. Repeated, or comma-separated."),
    ] = None,
    incident: Annotated[
        str | None, typer.Option(metavar="ID", help="Every report of one incident, by its id or a report's.")
    ] = None,
    urgent: Annotated[bool, typer.Option("--urgent", help="Only those that state a danger to life.")] = False,
    credible: Annotated[bool, typer.Option("--credible", help="Only those classified as credible.")] = False,
    unknown_language: Annotated[
        bool, typer.Option("--unknown-language", help="Only those in a language that the model does not know.")
    ] = False,
    ask: Annotated[bool, typer.Option("--ask", help="Those whose verdict would improve the model most.")] = False,
    duplicates: Annotated[bool, typer.Option("--duplicates", help="In a table, list every report.")] = False,
    incidents: Annotated[bool, typer.Option("--incidents", help="One row per incident, as in a table.")] = False,
    unmasked: Annotated[bool, typer.Option("--unmasked", help="Show names and contacts in the text.")] = False,
    limit: Limit = None,
    output_format: Annotated[
        ReportFormat, typer.Option("--format", case_sensitive=False, help="How to print the list.")
    ] = ReportFormat.TABLE,
    as_json: AsJson = False,
) -> None:
    """List crowd reports, urgent ones first: all, or by terms, category, area and period."""
    db = open_database(context)
    ensure_results(db, "reports")
    deployment_count = listing.check_deployment(db, deployment)
    output_format = ReportFormat.JSON if as_json else output_format
    is_table = output_format == ReportFormat.TABLE
    report_filter = listing.ReportFilter(
        terms=listing.split_values(terms),
        categories=listing.split_values(categories),
        area=listing.resolve_place(db, place) if place else None,
        since=since,
        until=compute_exclusive_end(until),
        deployment=deployment,
        incident_id=listing.resolve_incident(db, incident, deployment) if incident else None,
        only_urgent=urgent,
        only_credible=credible,
        only_unknown_language=unknown_language,
        ask=ask,
    )
    by_incident = incidents or ((is_table or ask) and not (duplicates or incident))
    max_row_count = _DEFAULT_ROW_COUNT if limit is None and (is_table or ask) else limit or None
    with closing(report_filter.iter_rows(db, by_incident, max_row_count, unmasked=unmasked)) as stream:
        if not (first_rows := list(islice(stream, _DEFAULT_ROW_COUNT))):
            listing.check_categories(db, report_filter.categories)
        rows = chain(first_rows, stream)
        if is_table:
            _print_reports(rows, deployment_count > 1, max_lines=None if unmasked or ask or incident else 3)
        elif output_format == ReportFormat.CSV:
            print_csv(cast(Rows, rows), listing.OUTPUT_COLUMNS)
        elif output_format == ReportFormat.JSON:
            _print_json_array(map(listing.select_output_columns, rows))
        else:
            _print_json_array(map(listing.build_feature, rows), '{"type": "FeatureCollection", "features": ', "}")
    _print_notes(first_rows, max_row_count, ask, by_incident)


@remove_app.command("reports")
def remove_reports(
    context: typer.Context,
    ids: Annotated[list[str], typer.Argument(help="Ids as `osmq reports` shows them.")],
    deployment: Annotated[str | None, typer.Option(help="The deployment that the ids belong to.")] = None,
) -> None:
    """Remove reports with their verdicts and findings. Loading a file that has them adds them again."""
    db = open_database(context)
    listing.check_deployment(db, deployment)
    source_ids = [f"{deployment}:{source_id}" if deployment else source_id for source_id in ids]
    _finish_removal(db, removal.remove_reports(db, source_ids))


@remove_app.command("deployment")
def remove_deployment(
    context: typer.Context, name: Annotated[str, typer.Argument(help="The deployment's name.")], yes: Yes = False
) -> None:
    """Remove a deployment with all its reports, verdicts and findings."""
    db = open_database(context)
    listing.check_deployment(db, name)
    confirm_action(f"Remove the deployment {name} with all its reports and verdicts?", yes)
    _finish_removal(db, removal.remove_deployment(db, name))


@evaluate_app.command("reports")
def evaluate_reports(context: typer.Context, as_json: AsJson = False, plots: Plots = None) -> None:
    """Crowd reports, against their verdicts."""
    print_evaluation(context, "reports", as_json, plots)


def _finish_removal(db: Database, report_count: int) -> None:
    print(f"Removed {format_count(report_count, 'report')}.")
    [state] = pipeline.refresh_stages(db, ["reports"])
    if state.status == "failed":
        raise OsmqError(f"the reports are removed, but the refresh failed: {state.message}")


def _print_json_array(items: Iterable[Row], prefix: str = "", suffix: str = "") -> None:
    """Print `items` one at a time, so that memory does not grow with their number."""
    print(f"{prefix}[", end="")
    for index, item in enumerate(items):
        print("," * (index > 0) + json.dumps([item], indent=2, default=datetime.isoformat)[1:-2], end="")
    print(f"\n]{suffix}")


def _print_reports(rows: Iterable[Row], show_deployment: bool, max_lines: int | None) -> None:
    width, indent = max(min(shutil.get_terminal_size((120, 0)).columns, 120), 40), " " * 6
    wrapper = textwrap.TextWrapper(width, indent, indent, max_lines=max_lines, placeholder=" ...")
    for row in rows:
        class_name = {True: "credible", False: "unreliable"}.get(row["credible"])
        fields: list = [
            f"id {row['deployment']}:{row['id']}" if show_deployment else f"id {row['id']}",
            row["urgent"] and "URGENT",
            row["is_private"] and "private",
            f"verdict: {class_name}" if row["label"] else class_name and f"probably {class_name}",
            row["reported_at"] and f"{row['reported_at']:%Y-%m-%d %H:%M}",
            textwrap.shorten(row["location"], 40, placeholder="..."),
            row["latitude"] is not None
            and f"{'about ' * row['approximate']}{row['latitude']:.4f},{row['longitude']:.4f}",
            row["report_count"] > 1
            and f"{row['report_count']:,} reports from {format_count(row['source_count'], 'source')}",
            row["duplicates"] and format_count(row["duplicates"], "duplicate"),
        ]
        # The first column is the score that determines the order.
        score = _format_score(row["urgency" if row["urgent"] else "probability"])
        reasons = row["reasons"]
        if row["urgent"]:
            measure = "Informative" if row["basis"] == "prior" else "Credible"
            reasons = f"{row['urgency_reasons']}. {measure}: {_format_score(row['probability'])} ({reasons})"
        paragraphs = [row["text"].replace("\n", " / "), f"Why: {reasons}"]
        text_lines = [line for paragraph in paragraphs for line in wrapper.wrap(paragraph)]
        print_lines([f"{score:>4}  {'  '.join(filter(None, fields))}", *text_lines, ""])


def _format_score(score: float | None) -> str:
    return "?" if score is None else f"{min(score, 0.99):.0%}"


def _print_notes(rows: list[Row], max_row_count: int | None, ask: bool, by_incident: bool) -> None:
    """Print the notes that apply to a listing that begins with `rows`."""
    if not rows:
        log_message("No reports match. Those without a point or a date are in no area or period.")
        return
    if max_row_count and (total_count := rows[0]["total_count"]) > max_row_count:
        log_message(
            f"These are {max_row_count:,} of {total_count:,}. "
            "--limit 0 shows all; a low score is no reason to skip one."
        )
    if by_incident and any(row["report_count"] > 1 for row in rows):
        log_message("Each incident is shown by one report. --incident ID lists all its reports.")
    if any(row["basis"] == "prior" for row in rows):
        log_message(
            "There are no verdicts yet, so apart from urgency "
            "a score measures how informative a report is, not its credibility."
        )
    if ask:
        log_message(
            "Save these with --format csv, write credible or unreliable under label, then: osmq label reports FILE"
        )
