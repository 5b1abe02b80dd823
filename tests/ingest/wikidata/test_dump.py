import bz2
import gzip
import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from osmq.errors import OsmqError
from osmq.ingest import wikidata
from osmq.ingest.wikidata import dump
from osmq.ingest.wikidata.entities import Person, Place, Redirect, Street, Term
from osmq.ingest.wikidata.json_entities import parse_lines
from tests.wikidata_items import FEMALE, STREET, build_item, build_person, format_dump, write_dump

CURIE = build_person(
    7, {"mul": "Marie Curie", "pl": "Maria Skłodowska-Curie", "fr": "Marie Curie"}, 1867, 1934, sitelink_count=3,
    aliases={"de": "Madame Curie"}, P21=FEMALE, P735=71, P734=72, P106=[73, 74], P19=1, P20=2, P119=3, P69=[4, 5],
    P937=6,
)  # fmt: skip
WARSAW = build_item(1, "Warsaw", sitelink_count=2, P625=(21.0, 52.2), P131=[36, 37])


def read_dump(path):
    counts = Counter()
    items = (item for batch in dump.iter_line_batches(path, counts) for item in parse_lines(batch, counts))
    return [record for records in items for record in records], counts


def test_parse_lines_keeps_persons_places_streets_and_terms(tmp_path):
    relevant = [CURIE, WARSAW, build_item(9, "Rue Curie", P31=STREET, P138=7), build_item(72, "Curie", P31=101352)]
    irrelevant = [build_item(10, "A paper", P31=13442814), build_item(11, "A prize", P31=618779, P138=7), {"id": "P31"}]

    records, counts = read_dump(write_dump(tmp_path / "dump.json", relevant + irrelevant))

    labels = {"Marie Curie": ["mul", "fr"], "Maria Skłodowska-Curie": ["pl"]}
    assert records == [
        Person(7, "Marie Curie", labels, {"Madame Curie": ["de"]}, [71], [72], [73, 74], 1867, 1934, 19, True, FEMALE,
               [1], [2], [3], [4, 5], [6], ["de", "en", "fr"]),
        Place(1, ["Warsaw"], 36, 2, 21.0, 52.2),
        Street(9, ["Rue Curie"], [7], None, None),
        Term(72, "Curie"),
    ]  # fmt: skip
    assert (counts["entities"], counts["invalid"]) == (7, 0)


def test_parse_lines_reads_format_before_2016(tmp_path):
    person = build_person(1, "A B") | {"aliases": [], "sitelinks": []}
    del person["claims"]["P31"][0]["mainsnak"]["datavalue"]["value"]["id"]

    records, counts = read_dump(write_dump(tmp_path / "old.json", [person, {"id": "Q2", "claims": [], "labels": []}]))

    assert ([record.label for record in records], counts["invalid"]) == (["A B"], 0)


@pytest.mark.parametrize("entity_qid", [5, 1])
def test_parse_lines_reads_redirect_in_api_response(tmp_path, entity_qid):
    entity = WARSAW | {"id": f"Q{entity_qid}", "redirects": {"from": "Q5", "to": "Q1"}}

    records, _ = read_dump(write_dump(tmp_path / "api.json", [entity]))

    assert records == [Redirect(5, 1), Place(1, ["Warsaw"], 36, 2, 21.0, 52.2)]


def test_parse_lines_counts_only_wikipedia_sitelinks(tmp_path):
    sitelinks = {site: {} for site in ("dewiki", "commonswiki", "dewikiquote", "zh_yuewiki")}

    [person], _ = read_dump(write_dump(tmp_path / "dump.json", [CURIE | {"sitelinks": sitelinks}]))

    assert person.wikipedias == ["de", "zh_yue"]


@pytest.mark.parametrize(
    "encode",
    [
        lambda text: gzip.compress(text.encode()),
        lambda text: bz2.compress(text[:200].encode()) + bz2.compress(text[200:].encode()),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: "\n\n".join(json.dumps(item, sort_keys=True) for item in json.loads(text)).encode(),
    ],
    ids=["gzip", "multistream_bzip2", "crlf_and_bom", "json_lines"],
)
def test_iter_line_batches_reads_every_container(tmp_path, encode):
    path = tmp_path / "dump"
    path.write_bytes(encode(format_dump([CURIE, WARSAW])))

    assert wikidata.can_read(path)
    assert [(record.qid, type(record)) for record in read_dump(path)[0]] == [(7, Person), (1, Place)]


@given(st.data(), st.sampled_from([bytes, gzip.compress, bz2.compress]))
def test_iter_line_batches_reads_or_rejects_corrupt_input(tmp_path_factory, data, compress):
    content = bytearray(compress(format_dump([CURIE, WARSAW]).encode()))
    for _ in range(3):
        content[data.draw(st.integers(0, len(content) - 1))] = data.draw(st.integers(0, 255))
    path = tmp_path_factory.getbasetemp() / "corrupt"
    path.write_bytes(content[: data.draw(st.integers(1, len(content)))])
    try:
        assert 1 <= read_dump(path)[1]["entities"] <= 2
    except OsmqError as error:
        assert "corrupt" in str(error)


def test_iter_line_batches_rejects_long_line(tmp_path, monkeypatch):
    monkeypatch.setattr(dump, "MAX_LINE_BYTES", 100)

    with pytest.raises(OsmqError, match=r"line 2 of .* exceeds"):
        read_dump(write_dump(tmp_path / "dump.json", [CURIE]))


def test_can_read_rejects_geojson(tmp_path):
    path = tmp_path / "other.json"
    path.write_text('{"type": "FeatureCollection", "features": [{"type": "Feature", "id": "Q1", "labels": 1}]}')

    assert not wikidata.can_read(path)
