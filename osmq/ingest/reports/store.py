"""Stores a file's reports in the deployment that they belong to."""

import re
from collections import Counter
from itertools import count
from pathlib import Path

from osmq.db import Database, batches
from osmq.db.tables.reports import report_deployments
from osmq.errors import OsmqError, UsageError
from osmq.ingest.reports.cleaning import build_rows
from osmq.ingest.reports.columns import LoadOptions, ReportCells, ReportFile, parse_reports
from osmq.ingest.reports.reader import read_report_table
from osmq.progress import format_count, show_progress

BATCH_SIZE = 10_000
_ROW_TYPE = "osmq_internal.report_rows"


def load_file(db: Database, path: Path, options: LoadOptions) -> list[str]:
    with show_progress(f"Reading {path.name}"):
        table, notes = read_report_table(path, path.name, options)
        file = parse_reports(table, options)
        del table  # The unused columns can take gigabytes.
        file.notes += notes
        return store_reports(db, file, options.deployment)


def store_reports(db: Database, file: ReportFile, deployment: str | None = None) -> list[str]:
    """Merge `file` into `deployment` (default: detected, or new), and return the summary lines."""
    existing_names = {row["deployment"] for row in db.fetch_rows(report_deployments)}
    name = deployment and _validate_deployment_name(deployment, existing_names)
    row_ranges = batches.split_keys(file.cells.fields["seq"], BATCH_SIZE)
    cell_batches = [file.cells.slice_rows(slice(rows.start, rows.stop)) for rows in row_ranges]
    with batches.run_staged_batches(db, f"Masking {file.name}", _stage_batch, cell_batches, [_ROW_TYPE]) as results:
        skipped_counts = sum(results, Counter[str]())
        if not (row_count := len(file.cells.fields["seq"]) - skipped_counts.total()):
            raise OsmqError(f"{file.name} has no report with any text. Name the text column with --text.")
        source = {"site": file.site, "is_ushahidi": file.is_ushahidi}
        if not name:
            matches = existing_names and db.execute_script(
                "ingest/reports_find_deployment", row_count=row_count, **source
            )
            name = next(
                (row["deployment"] for row in matches or ()), _generate_deployment_name(file.name, existing_names)
            )
        [counts] = db.execute_script(
            "ingest/reports_merge", deployment=name, replaces_labels=file.replaces_labels, **source
        )
        db.execute_script("ingest/reports_drop_staging")
        if counts["new_count"] or counts["changed_count"]:
            db.call_function("osmq_internal.mark_changed", "reports")

    row_counts = file.row_counts + skipped_counts + Counter({
        "skipped as repeated rows": counts["repeat_count"],
        "given a longer id, as a different report has theirs": counts["renamed_count"],
    })  # fmt: skip
    notes = [f"{format_count(number, 'row')} {phrase}" for phrase, number in row_counts.items()]
    if existing_names and name not in existing_names and not deployment:
        notes.append("It is a new deployment. To add to one that is loaded, give that one's name with --deployment.")
    changes = f" ({counts['new_count']:,} new, {counts['changed_count']:,} changed)" if name in existing_names else ""
    heading = f'{file.name}: {format_count(counts["report_count"], "report")} in the deployment "{name}"{changes}'
    return [heading, *(f"  {note}" for note in notes + file.notes)]


def _stage_batch(_: Database, writer: batches.StagingWriter, cells: ReportCells) -> Counter[str]:
    columns, skipped_counts = build_rows(cells)
    if columns:
        writer.copy_rows(_ROW_TYPE, columns)
    return skipped_counts


def _validate_deployment_name(name: str, existing_names: set[str]) -> str:
    """Return `name`, or the existing name that differs from it only in case."""
    if ":" in name or not name.isprintable() or len(name) > 100:
        raise UsageError(f"--deployment {name[:100]!r} is invalid: use at most 100 printable characters and no colon.")
    return next((existing for existing in existing_names if existing.casefold() == name.casefold()), name)


def _generate_deployment_name(file_name: str, existing_names: set[str]) -> str:
    stem = re.sub(r"[^\w.-]+", "-", Path(file_name.removesuffix(".gz")).stem)[:80]
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(name for name in names if name not in existing_names)
