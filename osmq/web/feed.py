"""The Atom feed (RFC 4287) of new findings."""

import re
from datetime import UTC, datetime
from typing import Annotated
from xml.etree.ElementTree import Element, SubElement, tostring

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from osmq.db import Row
from osmq.web.context import Context
from osmq.web.findings_api import FindingFilterParams

router = APIRouter(prefix="/api")

_NAMESPACES = {"xmlns": "http://www.w3.org/2005/Atom", "xmlns:georss": "http://www.georss.org/georss"}
_INVALID_XML_CHARACTERS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class FeedParams(FindingFilterParams):
    min_priority: float = Field(0, ge=0, le=1)
    limit: int = Field(50, ge=1, le=1000)


@router.get("/findings.atom", response_class=Response)
def get_feed(request: Request, context: Context, params: Annotated[FeedParams, Query()]) -> Response:
    """The newest findings, as an Atom feed."""
    with context.get_connection() as db:
        rows = params.build_filter(db).execute_script(
            db, "edits/list_newest_findings", min_priority=params.min_priority, row_count=params.limit
        )
    feed = Element("feed", _NAMESPACES)
    _add_text_elements(
        feed,
        id=str(request.url),
        title=f"osmq: new findings in {params.place}" if params.place else "osmq: new findings",
        updated=(rows[0]["first_seen"] if rows else datetime.now(UTC)).isoformat(timespec="seconds"),
        rights="Map data © OpenStreetMap contributors, ODbL 1.0",
    )
    _add_text_elements(SubElement(feed, "author"), name="osmq")
    SubElement(feed, "link", rel="self", href=str(request.url))
    for row in rows:
        _add_entry(feed, row, str(request.base_url))
    return Response(tostring(feed, "utf-8", xml_declaration=True), media_type="application/atom+xml")


def _add_entry(feed: Element, row: Row, base_url: str) -> None:
    entry = SubElement(feed, "entry")
    subject = row["name"] or (f"{row['osm_type']} {row['osm_id']}" if row["osm_id"] else None)
    _add_text_elements(
        entry,
        id=f"{base_url}api/findings/{row['finding_id']}",
        title=f"{': '.join(filter(None, (row['kind'], subject)))} ({row['confidence']:.0%})",
        updated=row["first_seen"].isoformat(timespec="seconds"),
        summary=row["reason"],
        **{"georss:point": f"{row['lat']:.7f} {row['lon']:.7f}"},
    )
    SubElement(entry, "link", href=row["url"])
    SubElement(entry, "category", term=row["kind"])


def _add_text_elements(parent: Element, /, **text_by_tag: str) -> None:
    for tag, text in text_by_tag.items():
        SubElement(parent, tag).text = _INVALID_XML_CHARACTERS.sub("\ufffd", text)
