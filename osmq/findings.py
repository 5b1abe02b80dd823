"""Selects and reviews findings."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

lazy import psycopg

from osmq.errors import OsmqError, UsageError
lazy from osmq.db import Database, Row


class Status(StrEnum):
    OPEN = "open"
    CONFIRMED = "confirmed"
    DISMISSED = "dismissed"
    NEEDS_SURVEY = "needs_survey"
    FIXED = "fixed"
    WITHDRAWN = "withdrawn"


VERDICTS = (Status.CONFIRMED, Status.DISMISSED, Status.NEEDS_SURVEY, Status.OPEN)
# The keys of a finding's row.
COLUMNS = (
    *("finding_id", "kind", "status", "confidence", "name", "osm_type", "osm_id", "tag_key", "current_value"),
    *("suggested_value", "reason", "url", "lon", "lat", "first_seen", "reviewer", "reviewed_at", "note", "members"),
    *("evidence", "impact", "priority", "review_id", "corrected_value", "edits"),
)


class StaleReviewError(OsmqError):
    """Somebody else has reviewed `finding`, the current row, since the reviewer read it."""

    def __init__(self, finding: Row) -> None:
        super().__init__(f"finding {finding['finding_id']} was reviewed in the meantime, and is {finding['status']}.")
        self.finding = finding


@dataclass(frozen=True)
class FindingFilter:
    """A field that is None selects all findings. `area` is a Shapely geometry, and `until` is exclusive."""

    kinds: list[str] | None = None
    statuses: Sequence[str] | None = ("open",)
    stage: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    min_confidence: float | None = None
    area: Any = None
    # Part of a finding's name, words of a place's name, or the id of a finding or of a member.
    search: str | None = None

    def fetch_findings(self, db: Database, limit: int | None = None, offset: int = 0) -> list[Row]:
        """Return the selected findings, by descending priority."""
        return self.execute_script(db, "findings/list_findings", finding_id=None, row_limit=limit, row_offset=offset)

    def count_findings(self, db: Database) -> int:
        return self.execute_script(db, "findings/count_findings")[0]["total"]

    def execute_script(self, db: Database, script: str, **parameters: object) -> list[Row]:
        """Execute `script` with this filter's fields, which it passes to osmq_internal.selected_findings."""
        valid_kinds = [row["kind"] for row in db.fetch_rows("osmq.finding_kinds")] if self.kinds else []
        if unknown_kinds := sorted(set(self.kinds or ()) - set(valid_kinds)):
            raise UsageError(f"there is no kind {', '.join(unknown_kinds)}. The kinds are {', '.join(valid_kinds)}.")
        statuses = list(map(str, self.statuses)) if self.statuses else None
        return db.execute_script(script, **vars(self) | {"statuses": statuses} | parameters)


def fetch_finding(db: Database, finding_id: int) -> Row | None:
    parameters = {"finding_id": finding_id, "row_limit": 1, "row_offset": 0}
    return next(iter(FindingFilter(statuses=None).execute_script(db, "findings/list_findings", **parameters)), None)


@contextmanager
def suggest_places_on_error(db: Database, place: str) -> Iterator[None]:
    """Append the names that contain `place` to the message of an OsmqError that the block raises."""
    try:
        yield
    except OsmqError as error:
        names = [row["name"] for row in db.execute_script("findings/suggest_places", name=place.strip())]
        if names and place.strip().lower() not in map(str.lower, names):
            raise OsmqError(f"{error} Did you mean {' or '.join(names)}?") from error
        raise


def review_findings(
    db: Database,
    finding_ids: Sequence[int],
    verdict: str | None,
    note: str | None,
    reviewer: str,
    corrected_value: str | None = None,
    expected_review_ids: Mapping[int, int | None] | None = None,
) -> None:
    """Review all of `finding_ids` or none. It does not wait for a running refresh.

    A `verdict` or `note` of None leaves the current one in force, and an empty `note` removes it. `corrected_value`
    replaces the proposal. `expected_review_ids` maps finding ids to the review_id that the reviewer saw; if one has
    changed, StaleReviewError is raised.
    """
    if corrected_value is not None and verdict != Status.CONFIRMED:
        raise UsageError(f"a corrected value needs the verdict confirmed, not {verdict}.")
    with db.transaction():
        db.call_function("osmq_internal.acquire_review_lock")
        for finding_id, expected_review_id in (expected_review_ids or {}).items():
            if (finding := fetch_finding(db, finding_id)) and finding["review_id"] != expected_review_id:
                raise StaleReviewError(finding)
        arguments = (
            list(finding_ids),
            verdict and str(verdict),
            note,
            reviewer,
            corrected_value and corrected_value.strip(),
        )
        try:
            review_count = db.call_function("osmq_internal.add_reviews", *arguments)
        except psycopg.errors.InvalidParameterValue as error:
            raise UsageError(error.diag.message_primary) from error
        if review_count < len(set(finding_ids)):
            raise OsmqError("there is no finding with that id. `osmq findings --status all` lists them.")
