"""Deletes reports with their labels, findings and everything else derived from them."""

from collections.abc import Collection

from sqlalchemy import select

from osmq.db import Database
from osmq.db.tables import reports as tables
from osmq.errors import OsmqError
from osmq.stages.reports.labels import resolve_source_ids

_TABLES_BY_REPORT_ID = [table for table in tables.metadata.tables.values() if table.columns[0].name == "report_id"]


def remove_reports(db: Database, source_ids: Collection[str]) -> int:
    """Delete the reports with these `source_ids` and return their count. An unknown id is an error."""
    with db.acquire_write_lock(), db.transaction():
        report_ids = resolve_source_ids(db, source_ids)
        if unknown_ids := [source_id for source_id in source_ids if source_id not in report_ids]:
            raise OsmqError(f"no report has the id {unknown_ids[0]}, so nothing was removed. `osmq reports` shows ids.")
        return _delete_reports(db, sorted(set(report_ids.values())))


def remove_deployment(db: Database, deployment: str) -> int:
    """Delete `deployment`, and return the count of its reports."""
    with db.acquire_write_lock(), db.transaction():
        rows = db.execute(select(tables.reports.c.report_id).filter_by(deployment=deployment))
        return _delete_reports(db, [row["report_id"] for row in rows])


def _delete_reports(db: Database, report_ids: list[int]) -> int:
    for table in _TABLES_BY_REPORT_ID:
        db.delete_rows(table, report_ids)
    db.execute_script("reports/delete_derived_rows", report_ids=report_ids)
    return len(report_ids)
