"""The class probabilities are given, so each test covers one rule for proposals."""

from types import SimpleNamespace

import numpy as np
import pytest

from osmq.stages.roadtype.classes import CLASSES, UNKNOWN
from osmq.stages.roadtype.dataset import read_dataset
from osmq.stages.roadtype.error_model import ErrorEvidence
from osmq.stages.roadtype.features import compute_features
from osmq.stages.roadtype.model import ClassProbabilities
from osmq.stages.roadtype.sites import propose_classes
from tests.maps import MapBuilder

RING = {"junction": "roundabout"}
# By name: the coordinates in meters, the class and other tags.
WAYS = {
    "trunk_west": ([(0, 0), (200, 0)], "trunk", {}),
    "through_link": ([(200, 0), (300, 0)], "trunk_link", {}),
    "trunk_middle": ([(300, 0), (400, 0)], "trunk", {}),
    "trunk_east": ([(400, 0), (500, 0), (600, 0), (700, 0)], "trunk", {}),
    "cross_road": ([(600, 0), (600, 100), (600, 200)], "trunk", {}),
    "slip_road": ([(500, 0), (570, 30), (600, 100)], "trunk_link", {"oneway": "yes"}),
    "misranked_link": ([(500, 0), (540, 70), (600, 100)], "tertiary_link", {"oneway": "yes"}),
    "ring_north": ([(700, 0), (720, 20), (740, 0)], "trunk_link", RING),
    "ring_south_east": ([(740, 0), (720, -20)], "primary", RING),
    "ring_south_west": ([(720, -20), (700, 0)], "trunk_link", RING),
    "ring_exit": ([(740, 0), (900, 0)], "primary", {}),
    "street_first": ([(0, 500), (100, 500)], "residential", {}),
    "street_middle": ([(100, 500), (200, 500)], "residential", {}),
    "street_last": ([(200, 500), (300, 500)], "residential", {}),
    "route_first": ([(0, 700), (100, 700)], "residential", {"ref": "7", "name": "A"}),
    "route_last": ([(100, 700), (200, 700)], "residential", {"ref": "7", "name": "B"}),
    "driveway": ([(0, 900), (50, 900)], "service", {"service": "driveway"}),
    "living_street": ([(0, 1200), (50, 1200)], "living_street", {}),
}


@pytest.fixture(scope="module")
def region(database_factory, tmp_path_factory):
    builder = MapBuilder()
    way_ids = [builder.add_way(points, tags | {"highway": highway}) for points, highway, tags in WAYS.values()]
    with database_factory() as db:
        builder.load(db, tmp_path_factory.mktemp("map"))
        compute_features(db, {"map"})
        dataset = read_dataset(db)
    return SimpleNamespace(
        dataset=dataset, rows=dict(zip(WAYS, np.searchsorted(dataset.way_ids, way_ids), strict=True))
    )


def list_sites(region, predicted_classes):
    """Return each site's proposed class by way name. Other ways than `predicted_classes` are predicted as tagged."""
    classes = region.dataset.tagged_classes.copy()
    for name, class_name in predicted_classes.items():
        classes[region.rows[name]] = CLASSES.index(class_name)
    probabilities, counts = np.eye(len(CLASSES))[classes], np.full((len(classes), len(CLASSES)), 100)
    predictions = ClassProbabilities(probabilities, counts, probabilities, counts, probabilities)
    proposals = propose_classes(ErrorEvidence(region.dataset, np.arange(len(classes)), predictions))
    sites = {}
    for name, row in region.rows.items():
        if proposals.classes[row] != UNKNOWN:
            sites.setdefault(proposals.sites[row], {})[name] = CLASSES[proposals.classes[row]]
    return list(sites.values())


@pytest.mark.parametrize(
    ("name", "predicted"),
    [
        ("slip_road", "trunk"),
        ("slip_road", "primary_link"),
        ("cross_road", "trunk_link"),
        ("street_middle", "service"),
        ("street_last", "secondary"),
        ("street_last", "living_street"),
        ("living_street", "residential"),
        ("route_last", "service"),
        ("driveway", "residential"),
    ],
)
def test_propose_classes_abstains(region, name, predicted):
    assert list_sites(region, {name: predicted}) == []


@pytest.mark.parametrize(
    ("name", "predicted"), [("through_link", "trunk"), ("misranked_link", "trunk_link"), ("street_last", "service")]
)
def test_propose_classes_accepts(region, name, predicted):
    assert list_sites(region, {name: predicted}) == [{name: predicted}]


def test_propose_classes_gives_roundabout_one_class(region):
    sites = list_sites(region, {"ring_north": "trunk", "ring_south_east": "trunk", "ring_south_west": "primary"})
    assert sites == [dict.fromkeys(("ring_north", "ring_south_east", "ring_south_west"), "trunk")]


def test_propose_classes_joins_continuing_ways(region):
    predicted_classes = {"street_middle": "service", "street_last": "service"}
    assert list_sites(region, predicted_classes) == [predicted_classes]
