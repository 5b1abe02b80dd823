from collections import Counter

import pytest

from osmq.errors import OsmqError, UsageError
from osmq.ingest.wikidata import sparql
from osmq.ingest.wikidata.entities import Person
from osmq.ingest.wikidata.json_entities import parse_lines
from osmq.ingest.wikidata.online import RegionSearch, SearchField, SearchTerm, fetch_items
from osmq.ingest.wikidata.sparql import SparqlClient
from tests.maps import MapBuilder
from tests.sparql_service import run_sparql_service
from tests.wikidata_items import build_item, build_person, build_redirect, format_dump

CONTACT = "mapper@example.org"
EXPECTED_ITEMS = [
    build_person(
        1, {"en": "Johann Wolfgang von Goethe"}, aliases={"de": "Göthe"}, P734=101, P19=201, P20="somevalue", P119=204
    ),
    build_person(2, {"mul": "Gaius Julius Caesar"}, -100, -44, aliases={"de": "Cäsar"}, P106=102),
    build_item(101, "Goethe", P31=101352),
    build_item(102, {"en": "politician"}, P31=28640),
    build_item(201, {"de": "Frankfurt"}, sitelink_count=2, P625=(10.1, 50.1), P131=202),
    build_item(202, {"de": "Hessen"}, P131=203),
    build_item(203, {"de": "Deutschland"}, P625=(10.0, 51.0), P131=202),
    build_item(204, "A crater", P625=(1.0, 2.0, 405), P131=203),
]
OTHER_ITEMS = [
    *(build_person(300 + i, f"P{i} Müller", sitelink_count=2 + i, P734=103, P19=201 * (i == 0)) for i in range(20)),
    build_item(103, "Müller", P31=101352),
    build_person(3, "Somebody Else"),
    build_item(4, "Cäsar", P31=144),
    build_person(5, "Tagged", P19=202),
    build_redirect(6, 5),
]
TERMS = {
    SearchTerm(SearchField.FAMILY_NAME, "Goethe", "de"),
    SearchTerm(SearchField.LABEL, "Cäsar", "de"),
    SearchTerm(SearchField.LABEL, 'a" } \\u0022\n', "de"),
}


@pytest.fixture
def service(sleep_durations):
    with run_sparql_service(EXPECTED_ITEMS + OTHER_ITEMS) as server:
        yield server


def fetch_records(service, terms=TERMS, qids=()):
    items = fetch_items(SparqlClient(service.url, CONTACT), RegionSearch(terms, set(qids), {(20, 100)}))
    return [record for records in items for record in records]


def get_person_qids(records):
    return {record.qid for record in records if isinstance(record, Person)}


def index_records(records):
    return {
        record.qid: record._replace(wikipedias=sorted(record.wikipedias)) if isinstance(record, Person) else record
        for record in records
    }


def test_fetch_items_equals_dump(service):
    dump_items = parse_lines(format_dump(EXPECTED_ITEMS).encode().splitlines(), Counter())

    assert index_records(fetch_records(service)) == index_records(record for [record] in dump_items)


def test_fetch_items_limits_common_name_to_top_and_local_persons(service):
    records = fetch_records(service, {SearchTerm(SearchField.FAMILY_NAME, "Müller", "de")})

    assert get_person_qids(records) == {300, *range(308, 320)}


def test_fetch_items_follows_redirect_to_person_and_places(service):
    assert {record.qid for record in fetch_records(service, set(), [6])} == {6, 5, 202, 203}


def test_select_rows_caches_responses(service):
    records, request_count = fetch_records(service), len(service.requests)

    assert fetch_records(service) == records
    assert len(service.requests) == request_count


def test_select_rows_sends_contact(service):
    fetch_records(service)

    [user_agent] = {user_agent for user_agent, _ in service.requests}
    assert user_agent.startswith("osmq/") and CONTACT in user_agent


def test_select_rows_obeys_retry_after(service, sleep_durations):
    service.override_response = lambda query: (429, {"Retry-After": "7"}, b"") if len(service.requests) == 1 else None

    assert get_person_qids(fetch_records(service)) == {1, 2}
    assert sleep_durations == [7]


@pytest.mark.parametrize(
    "response",
    [
        (500, {}, b"TimeoutException"),
        (200, {}, b'{"results": {"bindings": [{'),
        (429, {}, b'{"exception": "Operation timed out", "status": "ERROR"}'),
    ],
)
def test_select_rows_bisects_batch_after_timeout(service, sleep_durations, response):
    service.override_response = lambda query: response if "wd:Q1 wd:Q2" in query else None

    assert get_person_qids(fetch_records(service)) == {1, 2}
    assert sleep_durations == [sparql.ERROR_DELAY_SECONDS]


def test_select_rows_counts_failed_value_and_does_not_cache_it(service):
    service.override_response = lambda query: (500, {}, b"") if "Cäsar" in query else None
    client = SparqlClient(service.url, CONTACT)
    records = [record for [record] in fetch_items(client, RegionSearch(TERMS, set(), set()))]
    service.override_response = lambda query: None

    assert (get_person_qids(records), client.failed_value_count) == ({1}, 1)
    assert get_person_qids(fetch_records(service)) == {1, 2}


@pytest.mark.parametrize(
    ("response", "expected_message"),
    [
        ((429, {"Retry-After": "86400"}, b""), "is busy"),
        ((403, {}, b""), "status 403"),
        ((200, {"Content-Type": "text/html"}, b"<html>"), "no SPARQL results"),
        ((301, {"Location": "/elsewhere"}, b""), "has moved"),
        ((500, {}, b""), "keeps failing"),
    ],
)
def test_select_rows_raises_on_persistent_failure(service, response, expected_message):
    service.override_response = lambda query: response

    with pytest.raises(OsmqError, match=expected_message):
        fetch_records(service, {SearchTerm(SearchField.LABEL, f"Name {index}", "de") for index in range(100)})

    assert len(service.requests) <= 12


@pytest.mark.parametrize("contact", ["", "me", "me@example.org\r\nCookie: x"])
def test_sparql_client_rejects_invalid_contact(service, contact):
    with pytest.raises(UsageError, match="--contact"):
        SparqlClient(service.url, contact)


def test_ingest_wikidata_online_needs_map_and_loads_its_candidates(db, cli, service, tmp_path):
    command = "ingest", "wikidata", "--online", "--endpoint", service.url, "--contact", CONTACT
    assert "osmq ingest osm" in cli(db, *command).err
    builder = MapBuilder()
    builder.add_way([(0, 0), (100, 0)], highway="residential", name="Goethestraße")
    builder.add_way([(0, 50), (100, 50)], {"name:etymology:wikidata": "Q6"}, highway="residential", name="Am Anger")
    builder.load(db, tmp_path)

    assert "2 persons, 4 places, 0 streets, 1 redirect" in cli(db, *command).out
    assert cli(db, "refresh", "etymology").status == 0
    namesakes = {row["name"]: (row["qid"], row["source"]) for row in db.fetch_rows("osmq.street_namesakes")}
    assert namesakes == {"Goethestraße": ("Q1", "model"), "Am Anger": ("Q5", "tag")}
