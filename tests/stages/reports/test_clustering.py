import numpy as np
import pytest

from osmq.stages.reports.clustering import cluster_reports

STORY = "Lorry overturns on the river bridge and spills diesel across both lanes"
RETELLING = "Diesel on the river bridge after a lorry overturns, avoid it"
PLEA = "We are trapped on the roof, please send a boat to"


def build_reports(*rows):
    """Return the input of cluster_reports. Each of `rows` overrides the defaults of one report."""
    defaults = {
        "first_report_id": np.nan, "origin_id": np.nan, "title": "", "location": "", "reported_s": 0.0,
        "longitude": 25.0, "latitude": np.nan, "is_precise": False, "is_urgent": False, "sender_hash": np.nan,
    }  # fmt: skip
    rows = [defaults | dict.fromkeys(("report_id", "original_id", "similar_group"), i) | r for i, r in enumerate(rows)]
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


def locate_at(north_m, is_precise=True):
    return {"latitude": 60 + north_m / 111_195, "is_precise": is_precise}


@pytest.mark.parametrize(
    ("text", "overrides", "expected_first_id", "expected_origin_id"),
    [
        (RETELLING, {}, 0, 0),
        ("Lorry overturns on the bridge, I saw diesel everywhere", {}, 0, 1),
        ("Saw a lorry near the river bridge", {}, 0, 1),
        ("Saw a lorry near the river bridge", {"is_urgent": True}, 1, 1),
        ("Lorry overturns on the bridge, I saw diesel everywhere", {"sender_hash": 7.0}, 0, 0),
        ("A lorry is lying across the bridge", locate_at(100), 0, 1),
        ("A lorry is lying across the bridge", locate_at(800), 1, 1),
        ("The bakery has no bread", locate_at(10), 1, 1),
        (STORY, locate_at(5_000), 1, 1),
        (STORY, locate_at(5_000, is_precise=False), 0, 0),
        (STORY, {"reported_s": 5 * 86_400.0}, 1, 1),
        (STORY, {"reported_s": 5 * 86_400.0, "original_id": 0}, 0, 0),
    ],
    ids=[
        "copy", "witness", "retelling", "urgent_retelling", "same_sender",
        "nearby", "not_nearby", "other_topic", "distant", "approximate", "later", "later_duplicate",
    ],
)  # fmt: skip
def test_cluster_reports_pair(text, overrides, expected_first_id, expected_origin_id):
    reports = build_reports(
        {"description": STORY, "sender_hash": 7.0, **locate_at(0)}, {"description": text, **overrides}
    )
    assert [ids[1] for ids in cluster_reports(reports)] == [expected_first_id, expected_origin_id]


@pytest.mark.parametrize(
    ("address", "expected_first_id"), [("40 Mill Road", 1), ("12 Oak Road", 1), ("12 Mill Road, hurry", 0)]
)
def test_cluster_reports_separates_pleas_by_address(address, expected_first_id):
    rows = ({"description": f"{PLEA} {place}", "is_urgent": True} for place in ("12 Mill Road", address))
    assert cluster_reports(build_reports(*rows))[0][1] == expected_first_id


def test_cluster_reports_does_not_chain():
    rows = ({"description": STORY, **locate_at(800 * index)} for index in range(4))
    assert cluster_reports(build_reports(*rows))[0].tolist() == [0, 0, 2, 2]


def test_cluster_reports_keeps_stored_incident():
    stored = {"description": STORY, "first_report_id": 9.0, "origin_id": 8.0, "reported_s": 60.0}
    assert [ids.tolist() for ids in cluster_reports(build_reports(stored, {"description": STORY}))] == [[9, 9], [8, 8]]


def test_cluster_reports_many_copies():
    first_ids, origin_ids = cluster_reports(build_reports(*[{"description": STORY}] * 2_000))
    assert {*first_ids, *origin_ids} == {0}
