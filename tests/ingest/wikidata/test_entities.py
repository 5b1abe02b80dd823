"""The dump reader and the SPARQL reader must apply the same rules to statements."""

import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from osmq.ingest.wikidata.entities import Redirect, parse_year
from osmq.ingest.wikidata.json_entities import parse_lines
from osmq.ingest.wikidata.online import RegionSearch, fetch_items
from osmq.ingest.wikidata.sparql import SparqlClient
from tests.sparql_service import run_sparql_service
from tests.wikidata_items import STREET, build_item, build_person, build_redirect, build_statement


@pytest.fixture(params=["dump", "sparql"])
def read_record(request, sleep_durations):
    """`read_record(item)` returns the only record of an item whose id is Q1."""

    def read_from_dump(item):
        [[record]] = parse_lines([json.dumps(item).encode()], Counter())
        return record

    def read_from_service(item):
        with run_sparql_service([item]) as service:
            [[record]] = fetch_items(SparqlClient(service.url, "mapper@example.org"), RegionSearch(set(), {1}, set()))
        return record

    return read_from_dump if request.param == "dump" else read_from_service


@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        ([build_statement(11), build_statement(12, "preferred"), build_statement(13)], [12]),
        ([build_statement(11, "deprecated"), build_statement(12)], [12]),
        ([build_statement(11, "deprecated")], []),
        ([build_statement("somevalue"), build_statement(12)], [12]),
        ([build_statement("somevalue", "preferred"), build_statement(12)], []),
    ],
)
def test_build_records_takes_known_values_of_best_rank(read_record, statements, expected):
    assert list(read_record(build_person(1, "A B", P19=statements)).born_in) == expected


@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        ([build_statement(11, end_time="1991")], []),
        ([build_statement(11, end_time="1991"), build_statement(12)], [12]),
        ([build_statement(11, "preferred", end_time="1991"), build_statement(12)], [12]),
        ([build_statement(11, end_time="somevalue")], []),
        ([build_statement(11, end_time="novalue")], [11]),
        ([build_statement(11), build_statement(12, "preferred"), build_statement(13, "deprecated")], [12]),
    ],
)
def test_select_current_qids_omits_ended_namesakes(read_record, statements, expected):
    assert read_record(build_item(1, "Lindenstraße", P31=STREET, P138=statements)).named_after == expected


@pytest.mark.parametrize(
    ("statements", "expected"),
    [([build_statement(11, end_time="1972"), build_statement(12)], 12), ([build_statement(11, end_time="1972")], 11)],
)
def test_select_current_qids_prefers_current_location(read_record, statements, expected):
    assert read_record(build_item(1, "Altdorf", P131=statements)).located_in == expected


@pytest.mark.parametrize(
    ("statements", "expected_year", "expected_century"),
    [
        ([build_statement("1900", precision=11)], 1900, 19),
        ([build_statement("-100")], -100, -1),
        ([build_statement("0")], -1, -1),
        ([build_statement("1900", precision=8)], None, 20),
        ([build_statement("2000", precision=7)], None, 20),
        ([build_statement("-401", precision=7)], None, -5),
        ([build_statement("2000", precision=6)], None, None),
        ([build_statement("1900", precision=7), build_statement("1867")], 1867, 19),
    ],
)
def test_build_records_respects_date_precision(read_record, statements, expected_year, expected_century):
    person = read_record(build_person(1, "A B", P569=statements))

    assert (person.birth_year, person.birth_century) == (expected_year, expected_century)


@pytest.mark.parametrize(
    ("statement", "expected"),
    [(build_statement("2000", precision=7), True), (build_statement("somevalue"), True), ("novalue", False)],
)
def test_build_records_detects_death_without_year(read_record, statement, expected):
    person = read_record(build_person(1, "A B", P570=statement))

    assert (person.death_year, person.is_deceased) == (None, expected)


@pytest.mark.parametrize(("position", "expected_lon"), [((10, 20, 405), None), ((350, 20), -10), ((10, 95), None)])
def test_normalize_position_accepts_only_earth(read_record, position, expected_lon):
    assert read_record(build_item(1, "Somewhere", P625=position, P131=2)).lon == expected_lon


def test_readers_return_redirect(read_record):
    assert read_record(build_redirect(1, 2)) == Redirect(1, 2)


@given(st.integers(-9999, 9999), st.sampled_from([4, 11]))
def test_parse_year_accepts_invalid_day(year, digit_count):
    assert parse_year(f"{year:+0{digit_count + 1}d}-02-30T00:00:00Z") == year
