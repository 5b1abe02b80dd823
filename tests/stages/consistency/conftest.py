import pytest

from osmq.pipeline import ensure_stage_current
from tests.maps import MapBuilder

STREET_TAGS = {"highway": "residential", "maxspeed": "30", "surface": "asphalt"}


def add_street(sample_map, north, name, middle_tags=(), way_count=7):
    """Add a straight street, and return the id of its middle way, which gets `middle_tags`. None removes a key."""
    way_ids = []
    for index in range(way_count):
        tags = STREET_TAGS | {"name": name} | (dict(middle_tags) if index == way_count // 2 else {})
        positions = [(index * 50, north), (index * 50 + 50, north)]
        way_ids.append(sample_map.add_way(positions, {key: value for key, value in tags.items() if value}))
    return way_ids[way_count // 2]


def build_sample_map():
    """Return a map with one error of each rule, and the key of each object under test."""
    sample_map = MapBuilder()
    streets = {
        "maxspeed": ("Camden Road", {"maxspeed": "70"}),
        "missing_name": ("Harbour Road", {"name": None}),
        "cyrillic_typo": ("Советская улица", {"name": "Совеская улица"}),
        "lost_diacritic": ("Triq San Franġisk", {"name": "Triq San Frangisk"}),
        "invalid": ("Tavistock Square", {"lanes": "two lanes"}),
        "named_bridge": ("Mill Road", {"name": "Miller's Bridge", "bridge": "yes", "layer": "1"}),
        "missing_surface": ("Abbey Road", {"surface": None}),
    }
    ways = {case: add_street(sample_map, 60 * index, *street) for index, (case, street) in enumerate(streets.items())}
    ways["bridge"] = sample_map.add_way([(20, -30), (20, 30)], highway="footway", bridge="yes")
    for index in range(3):
        ways[f"farm_{index}"] = sample_map.add_box((1000, 400 * index), (300, 300), landuse="farm")
    address = {"addr:street": "Tavistock Square", "addr:city": "London"}
    for index in range(12):
        sample_map.add_node((10 + 20 * index, 250), address | {"addr:housenumber": str(index)})
        sample_map.add_node((2000 + 300 * index, 0), shop="bakery", name="Greggson")
    nodes = {
        "street_typo": sample_map.add_node((100, 230), address | {"addr:street": "Travistock Square"}),
        "terrace": sample_map.add_node((120, 230), address | {"addr:street": "Woburn Terrace"}),
        "city": sample_map.add_node((140, 230), address | {"addr:city": "Lodnon"}),
        "chain": sample_map.add_node((2000, 600), shop="florist", name="Greggson"),
        "descriptive": sample_map.add_node((600, 0), amenity="bench", name="bench"),
        "original": sample_map.add_node((700, 0), amenity="restaurant", name="Sushi Salsa"),
        "duplicate": sample_map.add_node((708, 0), amenity="restaurant", name="Sushi-Salsa"),
        "neighbor": sample_map.add_node((716, 0), amenity="restaurant", name="Pasta Bar"),
    }
    members = {case: f"way/{way_id}" for case, way_id in ways.items()}
    return sample_map, members | {case: f"node/{node_id}" for case, node_id in nodes.items()}


@pytest.fixture(scope="package")
def scored_db(database_factory, tmp_path_factory):
    with database_factory() as db:
        db.sample_map, db.members = build_sample_map()
        db.sample_map.load(db, tmp_path_factory.mktemp("consistency"))
        ensure_stage_current(db, "consistency")
        yield db


@pytest.fixture
def rollback_db(scored_db):
    with scored_db.transaction() as transaction:
        transaction.force_rollback = True
        yield scored_db
