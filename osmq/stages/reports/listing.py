"""Lists reports for the command line and the HTTP API, in the default order or in that of active learning."""

import re
from collections.abc import Generator, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

lazy import shapely

from osmq.db import Database, Row
from osmq.errors import OsmqError, UsageError
lazy from osmq.db.tables.reports import report_incidents
lazy from osmq.ingest.area import convert_to_multipolygon, read_area, resolve_area
lazy from osmq.stages.reports.labels import resolve_source_ids

OUTPUT_COLUMNS = (
    "id", "deployment", "label", "probability", "credible", "basis", "relevance", "text", "location", "category",
    "reported_at", "latitude", "longitude", "approximate", "reasons", "duplicates", "duplicate_of", "is_private",
    "urgency", "urgent", "urgency_reasons", "incident_id", "report_count", "source_count",
)  # fmt: skip
_MAX_LISTED_CATEGORIES = 20
_LIKE_WILDCARD = re.compile(r"[%_\\]")


@dataclass
class ReportFilter:
    """The parameters of the script reports/list_reports. A report matches if it has any term and any category."""

    terms: list[str] = field(default_factory=list)
    categories: list[str] = field(default_factory=list)
    area: Any = None
    since: datetime | None = None
    until: datetime | None = None  # Exclusive.
    deployment: str | None = None
    incident_id: int | None = None
    only_urgent: bool = False
    only_credible: bool = False
    only_unknown_language: bool = False
    ask: bool = False

    def iter_rows(
        self, db: Database, by_incident: bool, limit: int | None, offset: int = 0, unmasked: bool = False
    ) -> Generator[Row]:
        """Stream the matching reports or, with `by_incident`, the first matching report of each incident.

        `db` is busy until the generator is exhausted or closed.
        """
        parameters = vars(self) | {
            "is_search": any((self.terms, self.area, self.since, self.until)),
            "category_patterns": [f"%{_LIKE_WILDCARD.sub(r'\\\g<0>', name)}%" for name in self.categories],
            "by_incident": by_incident,
            "unmasked": unmasked,
            "max_rows": limit,
            "skipped_rows": offset,
        }
        yield from db.stream_script("reports/list_reports", **parameters)


def split_values(values: Iterable[str] | None) -> list[str]:
    """Return the distinct items of `values`, each of which may be a comma-separated list."""
    return list(dict.fromkeys(item.strip() for value in values or () for item in value.split(",") if item.strip()))


def check_deployment(db: Database, name: str | None) -> int:
    """Raise OsmqError if `name` is given and unknown. Return the number of deployments."""
    names = [row["deployment"] for row in db.fetch_rows("osmq_internal.report_deployment_names")]
    if name is not None and name not in names:
        raise OsmqError(f"there is no deployment {name} (found: {', '.join(names) or 'none'}).")
    return len(names)


def resolve_incident(db: Database, text: str, deployment: str | None) -> int:
    """Return the incident_id that `text` is, or that of the report with the source id `text`."""
    report_ids = resolve_source_ids(db, [f"{deployment}:{text}" if deployment else text])
    filters = {"report_id": min(report_ids.values())} if report_ids else {}
    if not filters and re.fullmatch("[0-9]{1,16}", text):
        filters = {"incident_id": int(text)}
    if not filters or not (row := db.fetch_row(report_incidents, **filters)):
        raise OsmqError(f"no report or incident has the id {text}. `osmq reports` shows ids.")
    return row["incident_id"]


def resolve_place(db: Database, text: str, allow_files: bool = True) -> Any:
    """Return the outline of a box, a polygon file, or a place on the map or else in the gazetteer."""
    if allow_files and (outline := read_area(db, text)):
        return outline
    if not db.execute_script("ingest/area_find_by_name", name=text.strip()):
        for place in db.execute_script("reports/find_gazetteer_place", name=text.strip()):
            return convert_to_multipolygon(shapely.from_wkb(place["geom"]))
        if any(map(str.isalpha, text)):
            scripts = "findings/suggest_places", "reports/suggest_gazetteer_places"
            names = dict.fromkeys(row["name"] for name in scripts for row in db.execute_script(name, name=text.strip()))
            raise OsmqError(
                f"neither the map nor the gazetteer has a place named {text}. Load a GeoNames file with osmq run, "
                "or give a box (west,south,east,north) or a polygon file."
                + (f" Did you mean {' or '.join(names)}?" if names else "")
            )
    return resolve_area(db, text, allow_files)


def select_output_columns(row: Row) -> Row:
    return {name: row[name] for name in OUTPUT_COLUMNS}


def build_feature(row: Row) -> dict[str, Any]:
    """Return `row` as a GeoJSON feature. A report without a point has a null geometry."""
    point = None if row["latitude"] is None else {"type": "Point", "coordinates": [row["longitude"], row["latitude"]]}
    return {"type": "Feature", "id": row["report_id"], "geometry": point, "properties": select_output_columns(row)}


def check_categories(db: Database, categories: list[str]) -> None:
    """Raise UsageError if no report has any of `categories`. It scans all reports, so call it on an empty result."""
    if not categories:
        return
    names = [row["name"] for row in db.execute_script("reports/list_categories")]
    if not any(category.lower() in name.lower() for category in categories for name in names):
        found = ", ".join(names[:_MAX_LISTED_CATEGORIES]) + ", ..." * (len(names) > _MAX_LISTED_CATEGORIES)
        raise UsageError(f"no report has the category {' or '.join(categories)} (found: {found or 'none'}).")
