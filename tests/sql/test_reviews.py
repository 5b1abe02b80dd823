"""Which findings a review applies to, and what it changes."""

from collections import Counter

import pytest

from osmq.db import Database
from osmq.errors import UsageError
from osmq.findings import FindingFilter, StaleReviewError, fetch_finding, review_findings


@pytest.fixture
def finding_id(stub):
    stub.map.ways[10][1]["suggest"] = "service"
    return stub.publish_findings()[10, "residential"]["finding_id"]


def list_proposed_values(db):
    return [row["new_value"] for row in db.fetch_rows("osmq.finding_edits")]


def test_dismissal_applies_until_value_changes(db, stub, finding_id):
    review_findings(db, [finding_id], "dismissed", None, "Ada")
    stub.add_street(5, [(-200, 0), (0, 0)], name="High Street")
    assert stub.publish_statuses()[5, "residential"] == "dismissed"
    for way_id in (5, 10):
        stub.map.ways[way_id][1]["highway"] = "service"
    expected = {(5, "residential"): "fixed", (10, "residential"): "fixed", (5, "service"): "open"}
    assert stub.publish_statuses() == expected


@pytest.mark.parametrize("offset_m", [0, 0.9, 4])
def test_dismissal_applies_to_split_off_part(db, stub, finding_id, offset_m):
    review_findings(db, [finding_id], "dismissed", None, "Ada")
    stub.map.add_way([(0, 0), (100, 0)], id=10, highway="residential", name="High Street")
    stub.add_street(11, [(100, 0), (250, offset_m), (400, offset_m)], name="High Street")
    stub.add_street(12, [(100, 0), (100, 300)], name="Side Street")
    stub.add_street(13, [(100, -4), (400, -4)], name="Parallel Street")

    statuses = stub.publish_statuses()

    assert [statuses[way_id, "residential"] for way_id in (11, 12, 13)] == ["dismissed", "open", "open"]
    counts = {row["status"]: row["findings"] for row in db.execute_script("findings/count")}
    assert counts == Counter(statuses.values())
    assert FindingFilter().count_findings(db) == FindingFilter(min_confidence=0).count_findings(db) == 2


def test_review_does_not_wait_for_refresh(db, stub, finding_id):
    with db.acquire_write_lock(), db.transaction(), Database(db.url) as reviewer_db:
        db.call_function("osmq_internal.publish_findings", "stub")
        reviewer_db.connection.execute("SET lock_timeout = '1s'")
        reviewer_db.call_function("osmq.review", [finding_id], "dismissed", "I live there")
    assert fetch_finding(db, finding_id)["note"] == "I live there"


def test_note_and_verdict_do_not_overwrite_each_other(db, finding_id):
    review_findings(db, [finding_id], "confirmed", None, "Ada")
    review_findings(db, [finding_id], None, "Seen on site", "Bo")
    assert [fetch_finding(db, finding_id)[key] for key in ("status", "reviewer")] == ["confirmed", "Ada"]

    review_findings(db, [finding_id], "open", None, "Ada")

    assert [fetch_finding(db, finding_id)[key] for key in ("status", "note")] == ["open", "Seen on site"]


def test_review_findings_refuses_stale_state(db, finding_id):
    review_findings(db, [finding_id], "confirmed", None, "Ada", expected_review_ids={finding_id: None})

    with pytest.raises(StaleReviewError) as raised:
        review_findings(db, [finding_id], "open", None, "Bo", expected_review_ids={finding_id: None})

    assert raised.value.finding["status"] == fetch_finding(db, finding_id)["status"] == "confirmed"


def test_corrected_value_replaces_proposal_and_becomes_label(db, finding_id):
    review_findings(db, [finding_id], "confirmed", None, "Ada", corrected_value="track")

    assert list_proposed_values(db) == [fetch_finding(db, finding_id)["suggested_value"]] == ["track"]
    assert [row["suggested_value"] for row in db.fetch_rows("osmq_internal.current_reviews")] == ["track"]


@pytest.mark.parametrize(("verdict", "value"), [("dismissed", "track"), ("confirmed", " "), ("confirmed", "x" * 256)])
def test_review_findings_rejects_invalid_corrected_value(db, finding_id, verdict, value):
    with pytest.raises(UsageError):
        review_findings(db, [finding_id], verdict, None, "Ada", corrected_value=value)


def test_confirmed_value_survives_new_proposal(db, stub, finding_id):
    review_findings(db, [finding_id], "confirmed", None, "Ada")
    stub.map.ways[10][1]["suggest"] = "primary"

    stub.publish_findings()

    assert list_proposed_values(db) == ["service"]


def test_dismissals_lower_only_same_pattern(db, stub):
    for index in range(8):
        positions = [(0, 50 + 50 * index), (400, 50 + 50 * index)]
        stub.add_street(20 + index, positions, name=f"Street {index}", score="0.5", suggest="service")
    stub.map.ways[27][1]["suggest"] = "tertiary"
    findings = stub.publish_findings()
    dismissed_ids = [findings[way_id, "residential"]["finding_id"] for way_id in range(20, 26)]

    def get_confidences():
        return [db.fetch_row("osmq.findings", osm_id=way_id)["confidence"] for way_id in (26, 27)]

    review_findings(db, dismissed_ids, "dismissed", None, "Ada")
    assert get_confidences() == pytest.approx([0.125, 0.5])
    stub.publish_findings()
    assert get_confidences() == pytest.approx([0.125, 0.5])
    review_findings(db, dismissed_ids, "open", None, "Ada")
    assert get_confidences() == pytest.approx([0.5, 0.5])
