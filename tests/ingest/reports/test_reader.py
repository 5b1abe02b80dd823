import json

import pytest

from osmq.errors import OsmqError
from osmq.ingest import reports
from osmq.ingest.download import download_cached
from osmq.ingest.reports.columns import LoadOptions
from osmq.ingest.reports.reader import read_report_table

PAGE_COUNT = 3


def build_page(version, index):
    posts = [{"id": index, "content": f"Post {index}", "values": []}]
    if version == "v3":
        return {"results": posts, "offset": index, "total_count": PAGE_COUNT, "next": "unused"}
    return {"results": posts, "meta": {"current_page": index + 1, "last_page": PAGE_COUNT, "total": PAGE_COUNT}}


def read_content(content, **options):
    return read_report_table(content, "a", LoadOptions(**options))


@pytest.fixture
def download_first_page(stub_server, tmp_path, monkeypatch):
    monkeypatch.setenv("OSMQ_HOME", str(tmp_path))

    def download(pages_by_query):
        stub_server.files |= {f"/posts?q=a{query}": json.dumps(page).encode() for query, page in pages_by_query.items()}
        return download_cached(f"{stub_server.url}/posts?q=a")

    return download


@pytest.mark.parametrize(("version", "queries"), [("v3", ["&offset=1", "&offset=2"]), ("v5", ["&page=2", "&page=3"])])
def test_read_report_table_fetches_later_pages(version, queries, download_first_page):
    path = download_first_page({query: build_page(version, index) for index, query in enumerate(["", *queries])})

    table, notes = read_report_table(path, "posts", LoadOptions())

    assert (reports.can_read(path), table.find_column(["id"]), notes) == (True, ["0", "1", "2"], [])


def test_read_report_table_server_ignores_offset(download_first_page):
    path = download_first_page(dict.fromkeys(["", "&offset=1"], build_page("v3", 0)))
    with pytest.raises(OsmqError, match="ignores offset=1"):
        read_report_table(path, "posts", LoadOptions())


@pytest.mark.parametrize("version", ["v3", "v5"])
def test_read_report_table_saved_page_notes_missing_posts(version, tmp_path):
    (tmp_path / "page.json").write_text(json.dumps(build_page(version, 0)))
    _, [note] = read_report_table(tmp_path / "page.json", "page.json", LoadOptions())
    assert "1 of the site's 3 posts" in note


@pytest.mark.parametrize(
    "serialize", [json.dumps, lambda pages: "\n".join(map(json.dumps, pages))], ids=["list", "lines"]
)
def test_read_report_table_several_pages_in_one_file(serialize):
    table, notes = read_content(serialize([build_page("v3", index) for index in range(PAGE_COUNT)]).encode())
    assert (table.find_column(["id"]), notes) == (["0", "1", "2"], [])


def test_read_report_table_item_with_envelope_key():
    table, _ = read_content(b'[{"id": 1, "text": "a", "data": {"b": 1}}, {"text": "b", "data": {"b": 1}}]')
    assert table.find_column(["text"]) == ["a", "b"]


def test_read_report_table_lone_surrogate():
    table, _ = read_content(rb'[{"text": "cut \ud83d"}, {"text": "whole \ud83d\ude00"}]')
    assert table.columns == [["cut \ufffd", "whole 😀"]]


@pytest.mark.parametrize("content", ["text\nМост закрыт\n", '[{"text": "Мост закрыт"}]'])
def test_read_report_table_names_encoding(content):
    table, notes = read_content(content.encode("koi8-r"), encoding="koi8-r")
    assert (table.columns, notes) == ([["Мост закрыт"]], ["Read a as koi8-r."])


def test_read_report_table_counts_malformed_objects():
    table, _ = read_content(json.dumps([{"text": "a"}, 5, {"incident": {}, "categories": [1]}]).encode())
    assert table.skipped_row_count == 2


def test_read_report_table_invalid_json():
    with pytest.raises(OsmqError, match="not valid JSON"):
        read_content(b'{"results": [{"id": 1')
