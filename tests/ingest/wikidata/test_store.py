import gzip
import json

import pytest

from osmq.db.tables import etymology as tables
from osmq.errors import OsmqError
from osmq.ingest import wikidata
from osmq.ingest.wikidata.link_counts import load_link_counts
from tests.wikidata_items import (
    STREET,
    build_item,
    build_person,
    build_redirect,
    build_statement,
    load_items,
    write_dump,
)


@pytest.fixture(scope="module")
def shared_db(database_factory):
    with database_factory() as db:
        yield db


@pytest.fixture
def db(shared_db):
    with shared_db.connection.transaction(force_rollback=True):
        yield shared_db


def fetch_values_by_qid(db, table, column):
    return {row["qid"]: row[column] for row in db.fetch_rows(table)}


def test_load_files_reports_invalid_lines_and_truncation(db, tmp_path):
    deeply_nested = '{"id":"Q5","x":' + "[" * 1_000_000 + "]" * 1_000_000 + "}"
    lines = [json.dumps(build_person(1, {"de": "A B", "en": "A\0B"}))]
    lines += ['{"id": "Q2", "claims": 5}', "nonsense", "{}", deeply_nested]
    lines += [json.dumps(build_person(qid, f"C {qid}")) for qid in range(10, 3000)]
    (tmp_path / "truncated.gz").write_bytes(gzip.compress("\n".join(lines).encode())[:-100])

    summary = "\n".join(wikidata.load_files(db, [tmp_path / "truncated.gz"]))

    assert "Skipped 4 unreadable lines" in summary
    assert "The file is truncated" in summary
    labels = fetch_values_by_qid(db, tables.wikidata_persons, "labels")
    assert labels[1] == {"A B": ["de"]}
    assert 2900 < len(labels) < 2991


def test_load_files_replaces_items_by_last_occurrence(db, tmp_path):
    load_items(db, tmp_path, [build_person(1, "Old Name"), build_person(2, "Kept Name")])
    load_items(db, tmp_path, [build_person(1, "Older Name"), build_person(1, "New Name")])

    assert fetch_values_by_qid(db, tables.wikidata_persons, "label") == {1: "New Name", 2: "Kept Name"}


def test_load_files_stores_nothing_if_one_file_fails(db, tmp_path):
    paths = [write_dump(tmp_path / "valid.json", [build_person(3, "A B")]), write_dump(tmp_path / "other.json", [{}])]

    with pytest.raises(OsmqError, match="no Wikidata entities"):
        wikidata.load_files(db, paths)

    assert db.fetch_rows(tables.wikidata_persons) == []


def test_load_files_removes_namesake_that_has_ended(db, tmp_path):
    load_items(db, tmp_path, [build_item(1, "Lindenstraße", P31=STREET, P138=2)])
    load_items(db, tmp_path, [build_item(1, "Lindenstraße", P31=STREET, P138=build_statement(2, end_time="1991"))])

    assert fetch_values_by_qid(db, tables.wikidata_streets, "named_after") == {1: []}


def test_load_files_replaces_merged_item_with_redirect(db, tmp_path):
    load_items(db, tmp_path, [build_person(1, "Duplicate"), build_person(2, "Original")])
    load_items(db, tmp_path, [build_redirect(1, 2)])

    assert fetch_values_by_qid(db, tables.wikidata_persons, "label") == {2: "Original"}


def test_load_files_resolves_redirect_chain_in_statements(db, tmp_path):
    items = [build_person(1, "A B", P19=[11, 13]), build_item(2, "A Street", P31=STREET, P138=11, P131=12)]
    load_items(db, tmp_path, [*items, build_redirect(11, 12), build_redirect(21, 22), build_redirect(22, 21)])
    load_items(db, tmp_path, [build_redirect(12, 13)])

    assert fetch_values_by_qid(db, tables.wikidata_redirects, "target_qid") == {11: 13, 12: 13, 21: 22, 22: 21}
    assert fetch_values_by_qid(db, tables.wikidata_persons, "born_in") == {1: [13]}
    assert fetch_values_by_qid(db, tables.wikidata_streets, "named_after") == {2: [13]}
    assert fetch_values_by_qid(db, tables.wikidata_places, "located_in") == {2: 13}


@pytest.mark.parametrize(
    "text",
    [
        "qid,links\nQ5879,8538\nQ440,413\n",
        "Q5879\t8538\nQ440\t413\n",
        "Links of 2024\n\nLink count;Item\n8.538;http://www.wikidata.org/entity/Q5879\n413;q440\nmany;Q1\n",
    ],
)
def test_load_link_counts_reads_table_layouts(db, tmp_path, text):
    (tmp_path / "links.csv").write_text(text)

    load_link_counts(db, tmp_path / "links.csv")

    assert fetch_values_by_qid(db, tables.wikidata_link_counts, "links") == {5879: 8538, 440: 413}


def test_load_link_counts_rejects_table_without_ids(db, tmp_path):
    (tmp_path / "links.csv").write_text("qid,links\nGoethe,5\n")

    with pytest.raises(OsmqError, match="no row with a Wikidata id"):
        load_link_counts(db, tmp_path / "links.csv")
