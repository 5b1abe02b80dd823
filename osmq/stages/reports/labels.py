"""Stores labels for reports. A source id is the file's own id, optionally prefixed with "DEPLOYMENT:"."""

from collections.abc import Collection, Mapping

from osmq.db import Database
from osmq.db.tables import reports as tables
from osmq.errors import OsmqError
from osmq.ingest.reports.label_values import parse_labels
from osmq.ingest.tabular import normalize_id
from osmq.progress import format_count, log_message


def store_labels(db: Database, labels: Mapping[str, str]) -> int:
    """Store `labels` by source id, and return their count. Unknown ids are skipped, unless all are unknown."""
    values = zip(map(normalize_id, labels), parse_labels(list(labels.values()), "the label file"), strict=True)
    parsed_labels = {source_id: label for source_id, label in values if label is not None}
    with db.transaction():
        report_ids = resolve_source_ids(db, parsed_labels)
        unknown_ids = [source_id for source_id in parsed_labels if source_id not in report_ids]
        if unknown_ids and not report_ids:
            raise OsmqError(
                f"no loaded report has the id {unknown_ids[0]}, or any other given. `osmq reports` shows ids."
            )
        report_labels = {report_id: parsed_labels[source_id] for source_id, report_id in report_ids.items()}
        if report_labels:
            columns = {"report_id": list(report_labels), "credible": list(report_labels.values())}
            db.copy_rows(tables.report_labels, columns)
            db.copy_rows(
                tables.report_changes, {"report_id": list(report_labels), "kind": ["label"] * len(report_labels)}
            )
            db.call_function("osmq_internal.mark_changed", "reports.labels")
    if unknown_ids:
        log_message(
            f"Skipped {format_count(len(unknown_ids), 'label')} with an unknown id: {', '.join(unknown_ids[:5])}"
        )
    return len(report_labels)


def resolve_source_ids(db: Database, source_ids: Collection[str]) -> dict[str, int]:
    """Return the report_id of each of `source_ids` that exists. Raise OsmqError if one is ambiguous."""
    rows = db.execute_script("reports/resolve_source_ids", source_ids=list(source_ids))
    for row in rows:
        if len(row["deployments"]) > 1:
            names = ", ".join(row["deployments"])
            raise OsmqError(
                f"the id {row['source_id']} is in several deployments ({names}). Name one with --deployment."
            )
    return {row["source_id"]: row["report_id"] for row in rows}
