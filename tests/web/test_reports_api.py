import pytest

from tests.web.server import AUTHORIZATION


def fetch_json(client, path):
    return client.get(f"/api/reports{path}", headers=AUTHORIZATION).raise_for_status().json()


@pytest.mark.parametrize("path", ["", "/queue"])
def test_list_reports_needs_token(session_client, path):
    assert session_client.get(f"/api/reports{path}").status_code == 401


def test_list_reports_urgent_first_and_masked(examples_client):
    page = fetch_json(examples_client, "?limit=1")
    [report] = page["reports"]
    assert (page["total"], report["id"], report["urgent"], "[PHONE]" in report["text"]) == (20, "5", True, True)


def test_list_reports_geojson_by_incident(examples_client):
    [feature] = fetch_json(examples_client, "?format=geojson&incidents=true&term=underpass&bbox=24,60,25,61")[
        "features"
    ]
    assert (feature["geometry"]["coordinates"], feature["properties"]["report_count"]) == ([24.946, 60.1761], 2)


def test_list_priority_queue_has_one_report_per_incident(examples_client):
    source_ids = [item["source_id"] for item in fetch_json(examples_client, "/queue")]
    assert (source_ids[0], len({"11", "12"} & {*source_ids})) == ("5", 1)
