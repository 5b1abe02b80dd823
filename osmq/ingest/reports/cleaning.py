"""Converts cells to stored rows: cleaned, masked, and without the reporters' names and contacts."""

import hashlib
import html
import re
from collections import Counter, defaultdict
from functools import cache

from osmq.ingest.reports.columns import ReportCells
from osmq.ingest.reports.masking import has_contact, mask_texts
from osmq.ingest.tabular import normalize_id

MAX_TEXT_LENGTH = 131_072
MAX_ID_LENGTH = 200

_CONTROL_CODE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_HTML_BREAK = re.compile(r"</?(?:br|p|div|li|tr|h\d)\b[^<>]{0,500}>")
_HTML_TAG = re.compile(r"</?(?:a|b|i|u|em|strong|span|font|img|ul|ol|table|td)\b[^<>]{0,500}>")


def clean_text(text: str) -> str:
    """Remove export artifacts: HTML that is escaped once or twice, a literal \\n, repeated spaces, control codes."""
    if "&" in text:
        # Replacing the common entities first is faster than html.unescape alone.
        text = html.unescape(html.unescape(text.replace("&lt;", "<").replace("&gt;", ">").replace("&quot;", '"')))
    if "<" in text:
        text = _HTML_TAG.sub(" ", _HTML_BREAK.sub("\n", text))
    text = text.replace("\\n", "\n").replace("\\r", "\n").replace("\\t", " ")
    lines = filter(None, map(" ".join, map(str.split, text.splitlines())))
    return "\n".join([line if line.isprintable() else _CONTROL_CODE.sub("", line) for line in lines])


def build_rows(cells: ReportCells) -> tuple[dict[str, list], Counter[str]]:
    """Return the columns of osmq_internal.report_rows, and the count of skipped rows by cause."""
    mask_category = cache(lambda cell: mask_texts([clean_text(cell[:1000])])[0])
    is_contact = cache(lambda cell: has_contact(cell[:200]))
    fields, skipped_counts = cells.fields, Counter[str]()
    columns: dict[str, list] = defaultdict(list)
    for index, raw_texts in enumerate(zip(fields["title"], fields["text"], fields["location"], strict=True)):
        if max(map(len, raw_texts)) > MAX_TEXT_LENGTH or len(fields["id"][index]) > MAX_ID_LENGTH:
            skipped_counts["skipped as too long"] += 1
            continue
        title, text, location = map(clean_text, raw_texts)
        if not title and not text:
            skipped_counts["skipped for having no text"] += 1
            continue
        # The digest of these values is part of stored ids, so their order and format must not change.
        content = {
            "unmasked": "\n".join(filter(None, (title, text))),
            "unmasked_location": location,
            **{name: fields[name][index] for name in ("reported_s", "longitude", "latitude")},
        }
        masked_texts = mask_texts([title, text, location], [column[index][:100] for column in cells.name_columns])
        row = {
            **content,
            **dict(zip(("title", "description", "location"), masked_texts, strict=True)),
            **{name: fields[name][index] for name in ("seq", "file_verdict", "is_published")},
            "file_id": normalize_id(fields["id"][index]),
            "digest": hashlib.sha256(repr(list(content.values())).encode()).hexdigest()[:10],
            "category": mask_category(fields["category"][index]),
            "gave_contact": any(is_contact(column[index]) for column in cells.contact_columns),
        }
        for name, value in row.items():
            columns[name].append(value)
    return columns, skipped_counts
