import pytest
import shapely

from tests.publishing_fixtures import build_edit
from tests.web.server import AUTHORIZATION


def post_review(client, finding_id, **fields):
    return client.post("/api/reviews", json={"finding_ids": [finding_id], **fields})


@pytest.mark.parametrize(
    ("query", "expected_way_ids"),
    [
        ("", [10, 20, 21, 30]),
        ("limit=2&offset=1", [20, 21]),
        ("kind=road_closed,ROAD_UNKNOWN_CLASS", [21, 30]),
        ("place=Eastby", [21, 30]),
        ("min_confidence=0.6", [10, 20]),
        ("bbox=9.99,49.99,10.01,50.01", [10, 20]),
        ("status=dismissed", []),
        ("until=2020-01-01", []),
    ],
)
def test_list_findings_filters_and_sorts_by_priority(client, query, expected_way_ids):
    assert [row["osm_id"] for row in client.get(f"/api/findings?{query}").json()] == expected_way_ids


def test_count_findings_applies_filter(client):
    assert client.get("/api/findings/count?min_confidence=0.4").json() == {"count": 3}


@pytest.mark.parametrize(
    ("path", "expected_status_code", "expected_text"),
    [
        ("?kind=nonsense", 400, "road_class"),
        ("?status=nonsense", 400, "withdrawn"),
        ("?knid=road_class", 400, "knid"),
        ("?bbox=3,2,1,0", 400, "west,south,east,north"),
        ("?place=a%00b", 400, "NUL"),
        ("?place=area.geojson", 400, "no boundary named"),
        ("?min_confidence=nan", 400, "min_confidence"),
        ("/99999999999999999999", 400, "finding_id"),
        ("/1", 404, "no finding 1"),
    ],
)
def test_list_findings_explains_invalid_request(session_client, path, expected_status_code, expected_text):
    response = session_client.get(f"/api/findings{path}")

    assert response.status_code == expected_status_code
    assert expected_text in response.json()["error"]


def test_get_finding_returns_geometry_tags_edits_and_links(client, sample):
    finding = client.get(f"/api/findings/{sample.ids[10]}").json()

    bounds = shapely.geometry.shape(finding["geometry"]).bounds
    assert bounds == pytest.approx((10, 50, *sample.map.to_degrees((400, 0))))
    assert finding["tags"]["name"] == "High Street"
    assert finding["edits"] == [build_edit(way_id, "highway", "residential", "primary") for way_id in (10, 12)]
    assert list(finding["links"]) == ["osm", "id", "josm", "josm_comment", "josm_tags"]


def test_private_finding_needs_token(client, sample):
    finding_id = sample.ids[20]
    sample.update_finding(20, "is_private", True)
    sample.add_review(20, "confirmed", "My street")

    for headers, expected_count in ((AUTHORIZATION, 1), ({}, 0), (AUTHORIZATION, 1)):
        assert len(client.get("/api/findings?status=confirmed", headers=headers).json()) == expected_count
        assert client.get("/api/findings/count?status=confirmed", headers=headers).json()["count"] == expected_count
        assert client.get(f"/api/findings/{finding_id}", headers=headers).is_success == expected_count
        assert len(client.get("/api/reviews", headers=headers).json()) == expected_count
        assert client.get("/api/overview", headers=headers).json()["totals"]["confirmed"] == expected_count


def test_add_reviews_reveals_no_private_finding_without_token(client, sample):
    sample.update_finding(20, "is_private", True)
    sample.add_review(20, "confirmed")

    response = post_review(client, sample.ids[20], verdict="dismissed", review_id=None)

    assert (response.status_code, list(response.json())) == (400, ["error"])
    assert sample.fetch_statuses()[20] == "confirmed"


def test_add_reviews_stores_none_if_an_id_is_unknown(client, sample):
    response = client.post("/api/reviews", json={"finding_ids": [sample.ids[10], 1], "verdict": "dismissed"})

    assert response.status_code == 400
    assert sample.fetch_statuses()[10] == "open"


def test_add_reviews_does_not_wait_for_refresh(client, sample):
    with sample.db.acquire_write_lock(), sample.db.transaction():
        sample.publish_findings()
        response = post_review(client, sample.ids[10], verdict="dismissed", note="I live there")

    assert response.json() == {"reviewed": 1}
    [review] = client.get("/api/reviews").json()
    assert (review["reviewer"], review["verdict"], review["note"]) == ("tester", "dismissed", "I live there")


def test_add_reviews_with_only_note_keeps_verdict(client, sample):
    sample.add_review(10, "dismissed")

    post_review(client, sample.ids[10], note="Checked twice")

    finding = sample.fetch_finding(10)
    assert (finding["status"], finding["reviewer"], finding["note"]) == ("dismissed", "kim", "Checked twice")


@pytest.mark.parametrize("fields", [{"verdict": "confirmed"}, {"note": "Mine"}])
def test_add_reviews_refuses_stale_review_with_current_finding(client, sample, fields):
    sample.add_review(10, "dismissed", "Signed")

    response = post_review(client, sample.ids[10], review_id=None, **fields)

    finding = response.json()["finding"]
    assert (response.status_code, finding["status"], finding["note"]) == (409, "dismissed", "Signed")
    assert len(client.get("/api/reviews").json()) == 1
    assert post_review(client, sample.ids[10], review_id=finding["review_id"], **fields).is_success


def test_add_reviews_with_corrected_value_replaces_edits(client, sample):
    response = post_review(client, sample.ids[20], verdict="confirmed", corrected_value="footway", review_id=None)

    assert response.json()["finding"]["edits"] == [build_edit(20, "highway", "service", "footway")]


@pytest.mark.parametrize(
    ("fields", "expected_text"),
    [
        ({}, "verdict is missing"),
        ({"verdict": "fixed"}, "confirmed, dismissed, needs_survey, open"),
        ({"verdict": "dismissed", "corrected_value": "track"}, "needs the verdict confirmed"),
        ({"verdict": "confirmed", "corrected_value": " "}, "Give a value for highway"),
        ({"verdict": "open", "finding_ids": [1, 2], "review_id": 1}, "one finding"),
    ],
)
def test_add_reviews_explains_invalid_request(client, sample, fields, expected_text):
    response = post_review(client, sample.ids[10], **fields)

    assert response.status_code == 400
    assert expected_text in response.json()["error"]


def test_get_finding_has_members_and_related_objects(client, sample):
    sample.add_finding([12], "road_unknown_class", 0.4, evidence={"related": ["way/30", "report/7"]})
    sample.publish_findings()

    objects = client.get(f"/api/findings/{sample.ids[12]}").json()["objects"]

    assert [(row["osm_id"], row["is_member"], row["category"]) for row in objects] == [
        (12, True, "residential"), (10, False, "residential"), (30, False, "primary"),
    ]  # fmt: skip


def test_get_activity_has_new_reviews_and_running_writer(client, sample):
    before = client.get("/api/activity").json()
    sample.add_review(20, "dismissed")

    with sample.db.acquire_write_lock():
        after = client.get("/api/activity", params={"after": before["last_review_id"]}).json()

    assert [(finding["osm_id"], finding["status"]) for finding in after["findings"]] == [(20, "dismissed")]
    assert (before["is_writing"], after["is_writing"], after["revision"]) == (False, True, before["revision"])
