import json

import pytest

from tests.maps import MapBuilder


@pytest.mark.parametrize(
    ("tags", "forward", "backward"),
    [
        ("highway=cycleway", "cycleway", "cycleway"),
        ("highway=path bicycle=designated foot=designated segregated=yes", "cycleway", "cycleway"),
        ("highway=cycleway foot=designated segregated=no", "shared_path", "shared_path"),
        ("highway=footway bicycle=yes", "shared_path", "shared_path"),
        ("highway=footway", "footway", "footway"),
        ("highway=primary cycleway=lane", "cycle_lane", "cycle_lane"),
        ("highway=primary cycleway:right=track", "cycle_track", "main_road"),
        ("highway=primary cycleway:left=lane cycleway:right=share_busway", "bus_lane", "cycle_lane"),
        ("highway=primary cycleway:left=track cycleway:left:oneway=no", "cycle_track", "cycle_track"),
        ("highway=primary cycleway:both=separate", "main_road", "main_road"),
        ("highway=residential oneway=yes cycleway:left=lane", "cycle_lane", "minor_road"),
        ("highway=residential oneway=yes cycleway=opposite_lane", "minor_road", "cycle_lane"),
        ("highway=residential oneway=yes cycleway:left=lane cycleway:left:oneway=-1", "minor_road", "cycle_lane"),
        ("highway=residential oneway=yes oneway:bicycle=no cycleway:both=lane", "cycle_lane", "cycle_lane"),
        ("highway=residential bicycle_road=yes", "cycle_street", "cycle_street"),
        ("highway=track", "farm_track", "farm_track"),
        ("route=ferry", "other", "other"),
    ],
)
def test_cycle_infrastructure_depends_on_direction(sql, tags, forward, backward):
    tags = json.dumps(dict(tag.split("=") for tag in tags.split()))
    query = "SELECT osmq.cycle_infrastructure(%s, %s)"
    assert (sql(query, tags, True), sql(query, tags, False)) == (forward, backward)


def test_cycle_infrastructure_swaps_sides_in_left_hand_traffic(sql):
    tags = json.dumps({"highway": "primary", "cycleway:left": "lane"})
    assert sql("SELECT osmq.cycle_infrastructure(%s, TRUE, TRUE)", tags) == "cycle_lane"


def test_is_left_hand_traffic_detects_clockwise_roundabout(db, tmp_path):
    assert not db.call_function("osmq_internal.is_left_hand_traffic")
    builder = MapBuilder()
    builder.add_way([(0, 0), (5, 15), (20, 20), (35, 15)], highway="primary", junction="roundabout")
    builder.load(db, tmp_path)
    assert db.call_function("osmq_internal.is_left_hand_traffic")
