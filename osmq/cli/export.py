"""osmq export and osmq ingest maproulette."""

from contextlib import redirect_stdout
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from osmq.cli.app import app, ingest_app, open_database
from osmq.cli.findings import (
    Kinds,
    MinConfidence,
    Place,
    Search,
    Since,
    StatusChoice,
    Statuses,
    Until,
    build_finding_filter,
    resolve_place,
)
from osmq.cli.ingest import EncodingOption
from osmq.cli.listing import ensure_results
from osmq.cli.output import print_csv, print_lines
from osmq.errors import UsageError
from osmq.findings import VERDICTS, FindingFilter, Status
from osmq.progress import format_count, log_message
lazy from osmq.db import Database
lazy from osmq.exports import open_export_snapshot, replace_atomically
lazy from osmq.exports.findings import COLUMNS, fetch_export_rows, write_geojson, write_geoparquet
lazy from osmq.exports.geopackage import write_geopackage
lazy from osmq.exports.gpx import write_gpx
lazy from osmq.exports.html_report import write_html_report
lazy from osmq.exports.josm import write_josm_file
lazy from osmq.exports.maproulette import write_challenge
lazy from osmq.exports.maproulette_import import import_verdicts
lazy from osmq.exports.qgis import write_project
lazy from osmq.exports.views import write_view_geoparquet
lazy from osmq.ingest.inputs import resolve_input_path


class FileFormat(StrEnum):
    GPKG = "gpkg"
    GEOJSON = "geojson"
    CSV = "csv"
    PARQUET = "parquet"
    MAPROULETTE = "maproulette"
    OSM = "osm"
    GPX = "gpx"
    QGZ = "qgz"
    QGS = "qgs"
    HTML = "html"


# The first match applies, so a compound suffix precedes its last part.
_FORMATS_BY_SUFFIX = {
    **dict.fromkeys((".maproulette.geojson", ".maproulette.json", ".geojsonl", ".geojsons"), FileFormat.MAPROULETTE),
    **{f".{file_format}": file_format for file_format in FileFormat},
    ".json": FileFormat.GEOJSON,
    ".geoparquet": FileFormat.PARQUET,
}
_DEFAULT_STATUSES = {
    FileFormat.OSM: (Status.CONFIRMED,),
    FileFormat.GPX: (Status.NEEDS_SURVEY,),
    # A project is live, and a finding must not disappear from it when it is reviewed.
    FileFormat.QGZ: VERDICTS,
    FileFormat.QGS: VERDICTS,
}
# For each outcome of an import that stores no review, what it counts and why.
_SKIP_REASONS = {
    "undecided": ("task", "without a verdict"),
    "foreign": ("task", "not from osmq"),
    "repeated": ("verdict", "imported before"),
    "outdated": ("verdict", "on an earlier finding or proposal"),
    "unknown": ("finding", "not in this database"),
}


@app.command("export")
def export_findings(
    context: typer.Context,
    file: Annotated[
        Path,
        typer.Argument(
            dir_okay=False,
            readable=False,
            help="Ends in .gpkg, .geojson, .csv, .parquet, .osm, .gpx, .maproulette, .qgz or .html.",
        ),
    ],
    kinds: Kinds = None,
    statuses: Statuses = None,
    place: Place = None,
    since: Since = None,
    until: Until = None,
    min_confidence: MinConfidence = None,
    search: Search = None,
    file_format: Annotated[
        FileFormat | None, typer.Option("--format", case_sensitive=False, help="The format, whatever the suffix.")
    ] = None,
    tag_fixes: Annotated[
        bool, typer.Option("--tag-fixes", help="For MapRoulette: offer the proposed tag changes as one-click fixes.")
    ] = False,
    include_report_text: Annotated[
        bool, typer.Option("--reports", help="For a GeoPackage: include the masked text of published crowd reports.")
    ] = False,
    view: Annotated[str | None, typer.Option(help="For GeoParquet: this public view instead of the findings.")] = None,
) -> None:
    """Write findings for a GIS, JOSM, a survey or MapRoulette; or a QGIS project, a view or the district report."""
    file_format = file_format or _detect_format(file)
    if tag_fixes and file_format != FileFormat.MAPROULETTE:
        raise UsageError(f"--tag-fixes applies to a challenge, such as tasks.maproulette, not to {file_format}.")
    if include_report_text and file_format != FileFormat.GPKG:
        raise UsageError(f"--reports applies to a GeoPackage, such as findings.gpkg, not to {file_format}.")
    if view and file_format != FileFormat.PARQUET:
        raise UsageError(f"--view applies to GeoParquet, such as roads.parquet, not to {file_format}.")
    if view or file_format == FileFormat.HTML:
        if kinds or statuses or search or since or until or min_confidence is not None or (place and not view):
            raise UsageError(
                "the options that select findings apply to no view or report; only --place applies to a view."
            )
        _export_view_or_report(open_database(context), file, view, place)
        return
    is_project = file_format in (FileFormat.QGZ, FileFormat.QGS)
    if is_project and search:
        raise UsageError("--search does not apply to a QGIS project. Filter its layers in QGIS.")
    statuses = statuses or [StatusChoice(status) for status in _DEFAULT_STATUSES.get(file_format, ())]
    if file_format == FileFormat.OSM and set(statuses) != {Status.CONFIRMED}:
        raise UsageError(f"a JOSM file holds only confirmed findings, but --status is {', '.join(statuses)}.")
    db = open_database(context)
    finding_filter = build_finding_filter(db, kinds, statuses, place, since, until, min_confidence, search)
    with replace_atomically(file) as path:
        summary = _write_file(db, finding_filter, path, file_format, tag_fixes, include_report_text)
    print_lines([f"Wrote {file}: {summary}."])
    if not is_project and (private_count := _count_private_findings(db, finding_filter)) > 0:
        log_message(f"Left out {format_count(private_count, 'private finding')}. `osmq findings` lists all findings.")


@ingest_app.command("maproulette")
def ingest_maproulette(
    context: typer.Context,
    file: Annotated[str, typer.Argument(help="A challenge's export, as CSV or GeoJSON.")],
    encoding: EncodingOption = None,
) -> None:
    """Import the task statuses of an exported MapRoulette challenge as reviews."""
    counts = import_verdicts(open_database(context), resolve_input_path(file), encoding)
    print(f"Confirmed {format_count(counts['confirmed'], 'finding')} and dismissed {counts['dismissed']:,}.")
    skipped = [
        f"{format_count(counts[outcome], noun)} {reason}"
        for outcome, (noun, reason) in _SKIP_REASONS.items()
        if counts[outcome]
    ]
    if skipped:
        log_message(f"Skipped {', '.join(skipped)}.")


def _export_view_or_report(db: Database, file: Path, view: str | None, place: str | None) -> None:
    with replace_atomically(file) as path:
        if view:
            summary = format_count(write_view_geoparquet(db, view, path, resolve_place(db, place)), "row")
        else:
            ensure_results(db, "districts")
            summary = f"a report on {format_count(write_html_report(db, path), 'district')}"
    print_lines([f"Wrote {file}: {summary}."])


def _detect_format(file: Path) -> FileFormat:
    for suffix, file_format in _FORMATS_BY_SUFFIX.items():
        if file.name.lower().endswith(suffix):
            return file_format
    suffixes = ", ".join(f".{file_format}" for file_format in FileFormat)
    raise UsageError(f"the suffix of {file.name} names no format. Use one of {suffixes}, or give --format.")


def _write_file(
    db: Database,
    finding_filter: FindingFilter,
    path: Path,
    file_format: FileFormat,
    tag_fixes: bool,
    include_report_text: bool,
) -> str:
    """Return a summary of the file's content."""
    match file_format:
        case FileFormat.QGZ | FileFormat.QGS:
            role = write_project(db, finding_filter, path, is_zipped=file_format == FileFormat.QGZ)
            hint = ", which `osmq db url --reviewer` shows" if role != db.connection.info.user else ""
            return f"a QGIS project. It asks for the password of {role}{hint}"
        case FileFormat.MAPROULETTE:
            return format_count(write_challenge(db, finding_filter, path, tag_fixes), "task")
        case FileFormat.OSM:
            with path.open("wb") as osm_file:
                return write_josm_file(db, finding_filter, osm_file).format_summary()
        case FileFormat.GPX:
            with path.open("wb") as gpx_file:
                return format_count(write_gpx(db, finding_filter, gpx_file), "waypoint")
        case FileFormat.GPKG:
            finding_count = write_geopackage(db, finding_filter, path, include_report_text)
            return f"{format_count(finding_count, 'finding')} and the other layers"
        case FileFormat.GEOJSON:
            return format_count(write_geojson(db, finding_filter, path), "finding")
        case FileFormat.PARQUET:
            return format_count(write_geoparquet(db, finding_filter, path), "finding")
        case _:
            with open_export_snapshot(db):
                rows = fetch_export_rows(db, finding_filter)
            with path.open("w", encoding="utf-8", newline="") as file, redirect_stdout(file):
                print_csv(rows, COLUMNS)
            return format_count(len(rows), "finding")


def _count_private_findings(db: Database, finding_filter: FindingFilter) -> int:
    with open_export_snapshot(db):
        shared_count = finding_filter.count_findings(db)
    return finding_filter.count_findings(db) - shared_count
