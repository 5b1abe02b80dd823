"""Routes that list and review findings."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query
from pydantic import BaseModel, Field

from osmq.db import Database, Row
from osmq.errors import UsageError
from osmq.exports.links import build_editor_links
from osmq.findings import (
    VERDICTS,
    FindingFilter,
    StaleReviewError,
    Status,
    fetch_finding,
    review_findings,
    suggest_places_on_error,
)
from osmq.ingest.area import resolve_area
from osmq.web.context import MAX_ID, Context, JsonResponse, PathId

_ACTIVITY_TIMEOUT_SECONDS = 5
_MAX_ACTIVITY_REVIEWS = 50

router = APIRouter(prefix="/api")


class TileFilterParams(BaseModel):
    kind: list[str] = Field([], description="Repeated, or comma-separated.")
    status: list[str] = Field([Status.OPEN], description=f"{', '.join(Status)} or all; repeated, or comma-separated.")
    min_confidence: float | None = Field(None, ge=0, le=1)

    def parse_statuses(self) -> list[str] | None:
        """Return None for all statuses."""
        statuses = _split_values(self.status) or [Status.OPEN]
        if unknown_statuses := sorted(set(statuses) - {*Status, "all"}):
            raise UsageError(f"there is no status {', '.join(unknown_statuses)}. Use {', '.join(Status)} or all.")
        return None if "all" in statuses else statuses

    def to_tile_query(self) -> Row:
        kinds, statuses = _split_values(self.kind), self.parse_statuses() or ["all"]
        return {"kind": ",".join(kinds), "status": ",".join(statuses), "min_confidence": self.min_confidence}


class FindingFilterParams(TileFilterParams, extra="forbid"):
    bbox: str | None = Field(None, pattern=r"^[-+0-9.e ]+(,[-+0-9.e ]+){3}$", description="west,south,east,north")
    place: str | None = Field(None, max_length=255, description="The name of a boundary or place.")
    search: str | None = Field(None, max_length=255, description="A name, the name of a place, or an id.")
    since: datetime | None = Field(None, description="First seen then or later.")
    until: datetime | None = Field(None, description="First seen before then.")

    def build_filter(self, db: Database) -> FindingFilter:
        if self.bbox and self.place:
            raise UsageError("give either bbox or place, not both.")
        area = None
        if area_text := self.bbox or self.place:
            with suggest_places_on_error(db, area_text):
                area = resolve_area(db, area_text, allow_files=False)
        return FindingFilter(
            kinds=_split_values(self.kind) or None,
            statuses=self.parse_statuses(),
            since=self.since,
            until=self.until,
            min_confidence=self.min_confidence,
            area=area,
            search=self.search or None,
        )


class FindingPageParams(FindingFilterParams):
    limit: int = Field(100, ge=1, le=10_000)
    offset: int = Field(0, ge=0, le=10**9)


class ReviewRequest(BaseModel, extra="forbid"):
    finding_ids: list[Annotated[int, Field(ge=0, le=MAX_ID)]] = Field(min_length=1, max_length=10_000)
    verdict: str | None = Field(None, description=f"{', '.join(VERDICTS)}. Without one, only the note is stored.")
    note: str | None = Field(None, max_length=2000, description="An empty note removes the current one.")
    reviewer: str | None = Field(None, max_length=100)
    corrected_value: str | None = Field(None, description="Replaces the proposal. It needs the verdict confirmed.")
    review_id: int | None = Field(
        None, description="For one finding: its review_id as you read it, even if null. If it has changed, 409."
    )


@router.get("/findings")
def list_findings(context: Context, params: Annotated[FindingPageParams, Query()]) -> JsonResponse:
    """Findings, by descending priority."""
    with context.get_connection() as db:
        return JsonResponse(params.build_filter(db).fetch_findings(db, params.limit, params.offset))


@router.get("/findings/count")
def count_findings(context: Context, params: Annotated[FindingFilterParams, Query()]) -> JsonResponse:
    with context.get_connection() as db:
        return JsonResponse({"count": params.build_filter(db).count_findings(db)})


@router.get("/findings/{finding_id}")
def get_finding(context: Context, finding_id: PathId) -> JsonResponse:
    """One finding, with its geometry, its object's tags, related objects and links to editors."""
    with context.get_connection() as db:
        finding = fetch_finding(db, finding_id)
        detail_rows = db.execute_script("publish/get_finding_details", finding_id=finding_id)
        objects = db.execute_script("publish/list_related_objects", finding_id=finding_id)
    if not (finding and detail_rows):
        raise HTTPException(404, f"there is no finding {finding_id}.")
    finding |= detail_rows[0]
    return JsonResponse(finding | {"links": build_editor_links(finding), "objects": objects})


@router.post("/reviews")
def add_reviews(context: Context, body: ReviewRequest) -> JsonResponse:
    """Review all of these findings, or none. With a review_id, the response has the finding in its current state."""
    if body.verdict not in VERDICTS and (body.verdict is not None or body.note is None):
        raise UsageError(f"the verdict is {body.verdict or 'missing'}. Give one of {', '.join(VERDICTS)}, or a note.")
    is_conditional = "review_id" in body.model_fields_set
    if is_conditional and len(body.finding_ids) > 1:
        raise UsageError(f"review_id applies to one finding, but finding_ids has {len(body.finding_ids)}.")
    expected_review_ids = {body.finding_ids[0]: body.review_id} if is_conditional else None
    reviewer = body.reviewer or context.reviewer
    response_body: Row = {"reviewed": len(set(body.finding_ids))}
    try:
        # The transaction holds the review lock, so the finding that is returned has this review's id.
        with context.get_connection() as db, db.transaction():
            review_findings(
                db, body.finding_ids, body.verdict, body.note, reviewer, body.corrected_value, expected_review_ids
            )
            if is_conditional:
                response_body["finding"] = fetch_finding(db, body.finding_ids[0])
    except StaleReviewError as error:
        return JsonResponse({"error": f"{error} Your review was not stored.", "finding": error.finding}, 409)
    return JsonResponse(response_body)


@router.get("/reviews")
def list_reviews(
    context: Context,
    after: Annotated[int, Query(ge=0, le=MAX_ID, description="The last review_id that you have.")] = 0,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 1000,
) -> JsonResponse:
    """Every verdict and note, oldest first."""
    with context.get_connection() as db:
        return JsonResponse(db.execute_script("publish/list_reviews", after=after, max_rows=limit))


@router.get("/activity")
def get_activity(
    context: Context,
    after: Annotated[int | None, Query(ge=0, le=MAX_ID, description="The last_review_id that you have.")] = None,
) -> JsonResponse:
    """What a client polls: the findings reviewed since `after`, the latest job, and the revision of the results."""
    with context.get_connection(_ACTIVITY_TIMEOUT_SECONDS) as db:
        [activity] = db.execute_script("publish/get_activity")
        reviews = (
            []
            if after is None
            else db.execute_script("publish/list_reviews", after=after, max_rows=_MAX_ACTIVITY_REVIEWS)
        )
        findings = [fetch_finding(db, finding_id) for finding_id in {review["finding_id"] for review in reviews}]
    return JsonResponse(
        {
            **activity,
            "findings": [finding for finding in findings if finding],
            "is_truncated": len(reviews) == _MAX_ACTIVITY_REVIEWS,
            "job": context.get_latest_job(),
        }
    )


def _split_values(values: list[str]) -> list[str]:
    return [item for value in values for item in value.lower().replace(",", " ").split()]
