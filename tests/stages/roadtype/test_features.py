from types import SimpleNamespace

import numpy as np
import pytest

from osmq.stages.roadtype.classes import CLASSES
from osmq.stages.roadtype.features import compute_features
from osmq.stages.roadtype.model_files import load_pretrained_arrays
from tests.maps import MapBuilder


@pytest.fixture(scope="module")
def region(database_factory, tmp_path_factory):
    builder = MapBuilder(lat=65)
    way_ids = {
        "west": builder.add_way([(0, 0), (100, 0), (200, 0)], highway="primary", name="Main", maxspeed="30 mph"),
        "east": builder.add_way([(200, 0), (500, 10)], highway="motorway", name="Main", bridge="viaduct"),
        "side": builder.add_way([(100, 0), (100, 80)], highway="service", service="driveway", oneway="-1"),
        "distant": builder.add_way([(0, 3000), (50, 3000)], highway="track", name="Main"),
    }
    builder.add_box((20, 25), (10, 10), building="house")
    builder.add_box((20, -45), (10, 10), building="house")
    builder.add_box((60, -20), (10, 10), building="school")
    builder.add_node((100, 80), barrier="gate")
    builder.add_relation([("w", way_ids["west"], "")], type="route", route="bus")
    with database_factory() as db:
        builder.load(db, tmp_path_factory.mktemp("map"))
        compute_features(db, {"map"})
        yield SimpleNamespace(db=db, way_ids=way_ids)


@pytest.mark.parametrize(
    ("road", "expected"),
    [
        ("west", {"street_m": 500, "stroke_m": 500, "maxspeed_kmh": 48.3}),
        ("west", {"nodes": 3, "intersections": 1, "dead_ends": 1}),
        ("west", {"house_buildings": 1, "school_buildings": 1, "bus_routes": 1}),
        ("west", {"touching_named": 0.5, "touching_oneway": 0.5, "street_bus_routes": 0.4, "nearby_named": 2 / 3}),
        ("east", {"bridge": True, "oneway": 0, "continued_ends": 1}),
        ("east", {"higher_end_maxspeed_kmh": 48.3, "lower_end_maxspeed_kmh": None}),
        ("side", {"oneway": -1, "other_tags": 1, "barriers": 1, "dead_ends": 1, "most_end_degree": 3}),
        ("distant", {"street_ways": 1, "touching_named": None}),
    ],
)
def test_compute_features_at_high_latitude(region, road, expected):
    row = region.db.fetch_row("osmq.road_features", way_id=region.way_ids[road])
    assert {name: row[name] for name in expected} == {
        name: value and pytest.approx(value, rel=0.01) for name, value in expected.items()
    }


def test_compute_features_without_roads(db, tmp_path):
    builder = MapBuilder()
    builder.add_box((0, 0), (10, 10), building="house")
    builder.load(db, tmp_path)

    compute_features(db, {"map"})

    assert db.fetch_rows("osmq.road_features") == []


def test_pretrained_model_omits_only_documented_columns(region):
    omitted = region.db.fetch_rows("osmq.road_features")[0].keys() - set(load_pretrained_arrays()["feature_names"])
    assert {name for name in omitted if not name.endswith("_buildings")} == {"way_id", "traffic_rank"}


def test_paper_road_features_omits_other_classes(region):
    way_ids = region.db.read_columns("osmq_internal.paper_road_features")["way_id"]
    assert np.setxor1d(way_ids, [*region.way_ids.values()]).tolist() == [region.way_ids["distant"]]


def test_is_road_accepts_every_class(region):
    assert all(region.db.call_function("osmq.is_road", name) for name in CLASSES)
