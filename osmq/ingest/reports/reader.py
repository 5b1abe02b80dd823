"""Reads a report file as a table. If it is a download from Ushahidi's API, the later pages are fetched too."""

import tempfile
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from osmq.errors import OsmqError
from osmq.ingest import tabular
from osmq.ingest.geojson import parse_json
from osmq.ingest.reports.columns import EXPECTED_COLUMNS, MAX_REPORT_COUNT, LoadOptions, is_json
from osmq.ingest.reports.json_layouts import flatten_document, list_page_items
from osmq.progress import show_progress
lazy from osmq.ingest import download


def read_report_table(source: Path | bytes, name: str, options: LoadOptions) -> tuple[tabular.Table, list[str]]:
    """Return the table in `source`, and notes for the summary. `name` is used in messages."""
    data = tabular.read_bytes(source, name)
    if not is_json(data):
        overrides = [options.id, options.text, options.title, options.date, options.lat, options.lon, options.label]
        expected_columns = [*EXPECTED_COLUMNS, *filter(None, overrides)]
        table = tabular.read_table(data, expected_columns, name=name, encoding=options.encoding)
        return table, tabular.describe_encoding(name, table.encoding)
    text, encoding = tabular.decode_text(data, name, options.encoding)
    document = parse_json(text, name)
    if isinstance(source, Path) and _get_next_page_query(document) and (url := download.get_source_url(source)):
        document = _fetch_pages(document, url, name)
    table, notes = flatten_document(document, name), tabular.describe_encoding(name, encoding)
    total_count = _get_total_count(document[0] if isinstance(document, list) and document else document)
    if total_count > len(table) + table.skipped_row_count:
        notes.append(
            f"It holds {len(table):,} of the site's {total_count:,} posts. Pass the API's URL to load all pages."
        )
    return table, notes


def _get_total_count(page: Any) -> int:
    """Return the number of posts on all pages of a v3 or v5 response, or 0."""
    match page:
        case {"total_count": int(total_count)} | {"meta": {"total": int(total_count)}}:
            return total_count
    return 0


def _get_next_page_query(page: Any) -> dict[str, int] | None:
    """Return the query parameter that selects the next page. A v3 response has a link "next" even on the last page."""
    match page:
        case {"results": [_, *_] as posts, "offset": offset} if str(offset).isdecimal():
            next_offset = int(offset) + len(posts)
            return {"offset": next_offset} if next_offset < _get_total_count(page) else None
        case {"results": [_, *_], "meta": {"current_page": int(current_page), "last_page": int(last_page)}}:
            return {"page": current_page + 1} if current_page < last_page else None
    return None


def _fetch_pages(first_page: Any, url: str, name: str) -> list[Any]:
    """Return all pages. Their URLs are built from the user's `url`, so a response cannot redirect to another host."""
    pages, url_parts, post_count = [first_page], urlsplit(url), 0
    with tempfile.TemporaryDirectory() as directory, show_progress(f"Downloading the later pages of {name}"):
        while page_query := _get_next_page_query(pages[-1]):
            query = [pair for pair in parse_qsl(url_parts.query, keep_blank_values=True) if pair[0] not in page_query]
            page_url = url_parts._replace(query=urlencode([*query, *page_query.items()])).geturl()
            path = download.download_file(page_url, Path(directory, name), tabular.MAX_BYTES)
            pages.append(parse_json(tabular.decode_text(path.read_bytes(), name)[0], name))
            post_count += len(list_page_items(pages[-1]))
            if _get_next_page_query(pages[-1]) == page_query or post_count > MAX_REPORT_COUNT:
                raise OsmqError(
                    f"the pages of {name} do not end: the server ignores {urlencode(page_query)}, or has over "
                    f"{MAX_REPORT_COUNT:,} posts. Load a CSV export instead."
                )
    return pages
