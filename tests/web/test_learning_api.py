import time

import pytest

from tests.web.server import AUTHORIZATION


def fetch_queue(client, stage):
    return client.get(f"/api/labels/{stage}", headers=AUTHORIZATION).raise_for_status().json()


def fetch_stage_condition(client, stage):
    return next(state["condition"] for state in client.get("/api/region").json()["stages"] if state["stage"] == stage)


@pytest.mark.parametrize("path", ["traces", "reports", "traces/1", "reports/1"])
def test_list_label_queue_needs_token_on_loopback(session_client, path):
    response = session_client.get(f"/api/labels/{path}")

    assert response.status_code == 401
    assert "osmq serve" in response.json()["error"]


def test_list_label_queue_names_stages_with_a_queue(session_client):
    assert "traces" in session_client.get("/api/labels/roadtype", headers=AUTHORIZATION).json()["error"]


def test_store_labels_removes_slice_from_queue(examples_client):
    item = fetch_queue(examples_client, "traces")[0]

    response = examples_client.post("/api/labels/traces", json={"labels": {item["slice_id"]: "GPS"}})

    assert (item["geometry"]["type"], response.json()) == ("LineString", {"stored": 1})
    assert item["slice_id"] not in [row["slice_id"] for row in fetch_queue(examples_client, "traces")]


def test_store_labels_lists_valid_labels(examples_client):
    assert "one_way" in examples_client.post("/api/labels/traces", json={"labels": {1: "nonsense"}}).json()["error"]


def test_start_job_retrains_on_new_label(examples_client):
    report = fetch_queue(examples_client, "reports")[0]
    examples_client.post("/api/labels/reports", json={"labels": {report["source_id"]: "credible"}})
    assert examples_client.get(f"/api/labels/reports/{report['report_id']}", headers=AUTHORIZATION).json()["verdict"]
    assert fetch_stage_condition(examples_client, "reports") == "stale"

    responses = [examples_client.post("/api/job", json={"action": "refresh", "stage": "reports"}) for _ in range(2)]
    while (job := examples_client.get("/api/job", headers=AUTHORIZATION).json())["state"] == "running":
        time.sleep(0.2)

    assert [response.status_code for response in responses] == [202, 409]
    assert (job["state"], fetch_stage_condition(examples_client, "reports")) == ("done", "done")
    assert job["message"] and not examples_client.get("/api/job").json()["message"]


def test_recommend_tags_suggests_tag_for_feature(examples_client):
    point = {"type": "Point", "coordinates": [24.944, 60.169]}
    feature = {"type": "Feature", "geometry": point, "properties": {"name": "Hotel Aalto"}}

    [result] = examples_client.post("/api/recommend?top=3", json=feature).json()

    assert "tourism=hotel" in [suggestion["tag"] for suggestion in result["suggestions"]]


def test_recommend_tags_refuses_other_json(examples_client):
    assert examples_client.post("/api/recommend", json={"name": "Hotel Aalto"}).status_code == 400


def test_cancel_job_terminates_running_job(client, sample):
    with sample.db.acquire_write_lock():
        client.post("/api/job", json={"action": "refresh", "stage": "roadtype"}).raise_for_status()

        assert client.delete("/api/job").json()["state"] == "cancelled"
