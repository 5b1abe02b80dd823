import random

import pytest

from osmq import pipeline
from tests.maps import MapBuilder


def build_tag_map():
    """Build ten streets, 1.1 km apart. Houses and apartments have the same shape, and differ only by street."""
    builder, rng = MapBuilder(), random.Random(1)
    for street in range(10):
        y = street * 1_100
        builder.add_way([(x, y) for x in range(0, 620, 20)], highway="residential", name=f"Street {street}")
        builder.add_way([(0, y - 60), (300, y - 60), (600, y - 60)], barrier="fence")
        for x in range(0, 600, 25):
            builder.add_box((x, y + 15), (10 + rng.random(), 10), building="house" if street % 2 else "apartments")
        for x in range(20, 600, 60):
            builder.add_node((x, y), highway="crossing")
            builder.add_node((x + 7, y - 4 - rng.random()), natural="tree")
            word, tags = rng.choice([("Bakery", {"shop": "bakery"}), ("药房", {"amenity": "pharmacy"})])
            builder.add_node((x + 9, y + 40), tags, name=f"{rng.choice('ABCDEFG')} {word}")
    builder.ids = {
        "bakery": builder.add_node((333, 1_240), name="Corner Bakery"),
        "address": builder.add_node((355, 1_140), {"addr:street": "Street 1", "addr:housenumber": "7"}),
        "entrance": builder.add_node((377, 1_140), entrance="yes", name="Bakery"),
        "misspelled": builder.add_node((399, 1_140), shop="bakrey"),
        "untyped": builder.add_box((610, 1_115), (10, 10), building="yes"),
        "capitalized": builder.add_box((610, 15), (10, 10), building="Yes"),
    }
    return builder


@pytest.fixture(scope="session")
def tag_map():
    return build_tag_map()


@pytest.fixture(scope="session")
def trained_db(database_factory, tag_map, tmp_path_factory):
    with database_factory() as db:
        tag_map.load(db, tmp_path_factory.mktemp("tag_map"))
        pipeline.ensure_stage_current(db, "tags")
        yield db


@pytest.fixture
def rollback_db(trained_db):
    with trained_db.connection.transaction(force_rollback=True):
        yield trained_db
