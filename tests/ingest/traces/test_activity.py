import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from osmq.ingest.traces.activity import classify_activity_type, classify_track
from osmq.ingest.traces.cleaning import extract_valid_points
from osmq.ingest.traces.track import Track
from tests.trace_files import build_straight_points, convert_to_points

ACTIVITY_TYPES = {
    "bike": "Ride|EBikeRide|gravel_cycling|Radfahrt|Vélo|Bicicleta|Pedalada|Fietsrit|Велосипед|ライド|骑行|1",
    "foot": "TrailRun|running generic|Lauf|Spaziergang|Wanderung|Course à pied|Marche|Carrera|Caminhada|Бег|跑步|9",
    "car": "ｃａｒ|driving|Motorrad|motorcycling|Moto|bus",
    "virtual": "VirtualRide|Virtuelle Radfahrt|Vélo virtuel|Bicicleta virtual|Virtuele fietsrit|Laufband",
    "other": "Schwimmen|Natation|Kajak fahren|NordicSki|Skilanglauf|Eislaufen|american_football|Horse ride|Motorboot",
    "unknown": "Other|Yoga|Melonta|Grundlagen|training generic|16",
    None: "|...|generic generic|Track|LineString|N/A",
}


def classify_points(points, default_mode=None, **attributes):
    track = Track(points, **attributes)
    return classify_track(track, extract_valid_points(track)[0], default_mode)


def build_untimed_points(xy):
    return convert_to_points(xy) * [1, 1, np.nan]


@pytest.mark.parametrize("category", ACTIVITY_TYPES)
def test_classify_activity_type_recognizes_several_languages(category):
    activities = ACTIVITY_TYPES[category].split("|")

    assert {activity: classify_activity_type(activity) for activity in activities} == dict.fromkeys(
        activities, category
    )


@pytest.mark.parametrize(
    ("activity", "speed_kmh", "default_mode", "expected"),
    [
        ("running", 11, "bike", ("foot", None)),
        ("9", 18, None, ("foot", None)),
        ("E-Bike Ride", 10, "foot", ("bike", None)),
        ("cycling indoor_cycling", 25, None, ("bike", "virtual")),
        ("planned cycling", 18, None, ("bike", "planned")),
        ("motorcycling", 40, None, ("car", "motorised")),
        ("driving", 40, "car", ("car", None)),
        ("cycling", 80, None, ("bike", "motorised")),
        ("Nordic Ski", 12, "bike", ("bike", "other")),
        ("Melonta", 18, None, ("bike", "other")),
        ("Melonta", 5, None, ("bike", "other")),
        ("Jalgrattasõit", 18, "bike", ("bike", None)),
        ("", 18, None, ("bike", None)),
        ("", 5, None, ("foot", None)),
        ("", 5, "bike", ("bike", None)),
        ("", 80, "car", ("car", None)),
    ],
)
def test_classify_track_combines_activity_speed_and_default(activity, speed_kmh, default_mode, expected):
    assert classify_points(build_straight_points(1500, speed_kmh / 3.6), default_mode, activity=activity) == expected


def test_classify_track_excludes_virtual_creator():
    assert classify_points(build_straight_points(1500), activity="cycling", creator="Zwift") == ("bike", "virtual")


@pytest.mark.parametrize(("interval_s", "expected_reason"), [(1, None), (0.2, "planned")])
def test_classify_track_excludes_komoot_tour_with_computed_times(interval_s, expected_reason):
    points = build_straight_points(1500)
    points[7] = points[6] + (points[7] - points[6]) * interval_s

    assert classify_points(points, creator="https://www.komoot.de").exclusion_reason == expected_reason


@pytest.mark.parametrize("default_mode", [None, "car"])
@pytest.mark.parametrize("ordering", ["latitude", "longitude", "random"])
def test_classify_track_excludes_unordered_points(ordering, default_mode):
    generator = np.random.default_rng(0)
    diagonal = np.linspace([0, 0], [700, 700], 100)
    xy = np.vstack([diagonal + generator.normal(0, 2, (100, 2)), diagonal + generator.normal(8, 2, (100, 2)) * [1, -1]])
    keys = {"longitude": xy[:, 0], "latitude": xy[:, 1], "random": generator.random(len(xy))}[ordering]

    assert classify_points(build_untimed_points(xy[np.argsort(keys)]), default_mode).exclusion_reason == "unordered"


@pytest.mark.parametrize(
    "xy",
    [
        np.linspace([0, 0], [0, 2000], 200) + np.random.default_rng(0).normal(0, 1.5, (200, 2)),
        np.cumsum([(0, 100), (100, 0), (0, -100), (100, 0)] * 10, axis=0)
        + np.random.default_rng(0).normal(0, 3, (40, 2)),
        np.cumsum([(0, 100), (100, 0)] * 20, axis=0),
    ],
    ids=["noisy and due north", "sparse meander", "drawn through a street grid"],
)
def test_classify_track_keeps_ordered_untimed_points(xy):
    assert classify_points(build_untimed_points(xy)) == ("bike", None)


def test_classify_track_excludes_osm_api_points_only_without_times():
    points = build_straight_points(1500)

    assert classify_points(points, creator="OpenStreetMap.org").exclusion_reason is None
    assert classify_points(points * [1, 1, np.nan], creator="OpenStreetMap.org").exclusion_reason == "unordered"


@given(
    st.lists(st.tuples(st.floats(-300, 300), st.floats(-300, 300), st.floats(-4e7, 4e7) | st.just(np.nan)), max_size=40)
)
def test_classify_track_accepts_arbitrary_times(rows):
    rows = np.array(rows).reshape(-1, 3)
    points = np.column_stack([convert_to_points(rows[:, :2])[:, :2], rows[:, 2]])

    assert classify_points(points).exclusion_reason in (None, "motorised", "unordered")
