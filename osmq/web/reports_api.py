"""The routes that list crowd reports."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from osmq.errors import UsageError
from osmq.stages.reports import listing
from osmq.web.context import MAX_ID, Context, JsonResponse
from osmq.web.learning_api import require_token

router = APIRouter(prefix="/api")


class ReportPageParams(BaseModel, extra="forbid"):
    term: list[str] = Field([], max_length=100, description="Words or phrases; repeated, or comma-separated.")
    category: list[str] = Field([], max_length=100, description="Part of a category; repeated, or comma-separated.")
    bbox: str | None = Field(None, pattern=r"^[-+0-9. ]+(,[-+0-9. ]+){3}$", description="west,south,east,north")
    place: str | None = Field(None, max_length=255, description="The name of a place on the map or in the gazetteer.")
    since: datetime | None = Field(None, description="Dated then or later.")
    until: datetime | None = Field(None, description="Dated before then.")
    deployment: str | None = None
    incident_id: int | None = Field(None, ge=0, le=MAX_ID)
    urgent: bool = Field(False, description="Only those that state a danger to life.")
    credible: bool = Field(False, description="Only those classified as credible.")
    incidents: bool = Field(False, description="One report per incident.")
    format: Literal["json", "geojson"] = "json"
    limit: int = Field(100, ge=1, le=10_000)
    offset: int = Field(0, ge=0, le=10**9)


@router.get("/reports")
def list_reports(context: Context, params: Annotated[ReportPageParams, Query()]) -> JsonResponse:
    """Crowd reports with masked text, urgent ones first, as `osmq reports` lists them. It needs the token."""
    require_token(context)
    if params.bbox and params.place:
        raise UsageError("give either bbox or place, not both.")
    with context.get_connection() as db:
        listing.check_deployment(db, params.deployment)
        place = params.bbox or params.place
        report_filter = listing.ReportFilter(
            terms=listing.split_values(params.term),
            categories=listing.split_values(params.category),
            area=listing.resolve_place(db, place, allow_files=False) if place else None,
            since=params.since,
            until=params.until,
            deployment=params.deployment,
            incident_id=params.incident_id,
            only_urgent=params.urgent,
            only_credible=params.credible,
        )
        if not (rows := list(report_filter.iter_rows(db, params.incidents, params.limit, params.offset))):
            listing.check_categories(db, report_filter.categories)
    if params.format == "geojson":
        return JsonResponse({"type": "FeatureCollection", "features": list(map(listing.build_feature, rows))})
    total = rows[0]["total_count"] if rows else None if params.offset else 0
    return JsonResponse({"total": total, "reports": list(map(listing.select_output_columns, rows))})


@router.get("/reports/queue")
def list_priority_queue(context: Context, limit: Annotated[int, Query(ge=1, le=1000)] = 50) -> JsonResponse:
    """The items of /api/labels/reports, but urgent ones first and one per incident. It needs the token."""
    require_token(context)
    with context.get_connection() as db:
        return JsonResponse([row["item"] for row in db.fetch_rows("osmq_internal.list_reports_by_priority", [limit])])
