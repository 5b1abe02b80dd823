import json

import pytest


@pytest.mark.parametrize(
    ("search", "expected_way_ids"),
    [
        ("HÍGH-st", [10]),
        ("eastby", [21, 30]),
        ("way/12", [10]),
        ("w20", [20]),
        ("n20", []),
        ("https://www.openstreetmap.org/way/30#map=1/2/3", [30]),
        ("%", []),
    ],
)
def test_list_findings_with_search(client, search, expected_way_ids):
    findings = client.get("/api/findings", params={"search": search}).json()

    assert [finding["osm_id"] for finding in findings] == expected_way_ids
    assert client.get("/api/findings/count", params={"search": search}).json() == {"count": len(expected_way_ids)}


def test_findings_command_searches_by_finding_id(cli, sample):
    [finding] = json.loads(cli(sample.db, "findings", "--search", sample.ids[21], "--json").out)

    assert finding["osm_id"] == 21


def test_findings_command_suggests_place(cli, sample):
    assert "Did you mean Westby?" in cli(sample.db, "findings", "--place", "West").err


def test_search_name_equals_normalize_name(sample):
    sample.db.connection.execute("UPDATE osmq_data.findings SET name = %s", ["Ħaż-Żebbuġ\u2019s"])

    search_name = sample.db.fetch_rows("osmq_data.findings")[0]["search_name"]

    assert search_name == sample.db.call_function("osmq_internal.normalize_name", "Ħaż-Żebbuġ\u2019s") == "haz zebbug s"


def test_list_places_has_keys_for_place_filter(client):
    places = client.get("/api/places").json()

    assert [place["name"] for place in places] == ["Eastby", "Westby"]
    assert client.get("/api/findings/count", params={"place": places[0]["key"]}).json() == {"count": 2}
