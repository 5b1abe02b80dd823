"""Routes that download files for editors and surveys."""

from dataclasses import replace
from io import BytesIO
from typing import Annotated

from fastapi import APIRouter, Query, Response

from osmq.exports.gpx import write_gpx
from osmq.exports.josm import write_josm_file
from osmq.findings import Status
from osmq.progress import format_count
from osmq.web.context import Context
from osmq.web.findings_api import FindingFilterParams

router = APIRouter(prefix="/api/export")


@router.get("/fixes.osm", response_class=Response)
def export_fixes(context: Context, params: Annotated[FindingFilterParams, Query()]) -> Response:
    """The tag changes of the confirmed findings, as a JOSM file. The filter's status is ignored."""
    file = BytesIO()
    with context.get_connection() as db:
        result = write_josm_file(db, params.build_filter(db), file)
    return _build_download(file, "application/xml", result.format_summary())


@router.get("/survey.gpx", response_class=Response)
def export_survey(context: Context, params: Annotated[FindingFilterParams, Query()]) -> Response:
    """The findings that need a survey, as waypoints. The filter's status is ignored."""
    file = BytesIO()
    with context.get_connection() as db:
        waypoint_count = write_gpx(db, replace(params.build_filter(db), statuses=[Status.NEEDS_SURVEY]), file)
    return _build_download(file, "application/gpx+xml", format_count(waypoint_count, "waypoint"))


def _build_download(file: BytesIO, media_type: str, summary: str) -> Response:
    return Response(file.getvalue(), 200, {"Content-Disposition": "attachment", "Osmq-Summary": summary}, media_type)
