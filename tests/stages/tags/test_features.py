import json

import numpy as np
import pytest

from osmq.stages.tags import examples as examples_module
from osmq.stages.tags.examples import read_examples
from osmq.stages.tags.features import materialize_inputs
from osmq.stages.tags.network.examples import Role
from tests.maps import MapBuilder


def test_read_examples_does_not_leak_the_label(db, tmp_path):
    """A closed barrier is loaded as a line and a building as an area, which must not affect the features."""
    results = []
    for tags in ({"building": "house", "disused:shop": "car"}, {"barrier": "fence"}):
        builder = MapBuilder()
        way_id = builder.add_box((0, 0), (10, 10), tags, name="Here")
        builder.add_box((10, 0), (10, 10), building="garage")
        builder.add_way([(0, 0), (-20, 0)], highway="footway")
        builder.add_node((5, 5), amenity="cafe")
        builder.add_relation([("w", way_id, "outer")], tags, type="multipolygon")
        builder.load(db, tmp_path, replace=True)
        materialize_inputs(db, {"map"})
        examples = read_examples(db, np.array([way_id * 4 + 2]), is_building_type=False)
        labels = examples.neighbors["label"][examples.pairs["neighbor_index"]]
        results.append((repr(examples.objects), sorted(zip(examples.pairs["roles"].tolist(), labels, strict=True))))

    assert results[0] == results[1]
    assert results[0][1] == [
        (1, "building=garage"),
        (2, "building=garage"),
        (2, "highway=footway"),
        (6, "amenity=cafe"),
    ]


@pytest.mark.parametrize(
    ("geometry", "expected"),
    [
        ("'POINT(1 60)'", "Point"),
        ("'LINESTRING(1 60, 1.1 60)'", "LineString"),
        ("st_makeenvelope(1, 60, 1.001, 60.001)", "Rectangle"),
        ("'POLYGON((0 0, 0.001 0, 0 0.001, 0 0))'", "Polygon"),
        ("'POLYGON((0 0, 1 1, 1 0, 0 1, 0 0))'", "LinearRing"),
        ("st_buffer('POINT(1 60)'::geography, 20)::geometry", "Circle"),
    ],
)
def test_geometry_type_cases(trained_db, geometry, expected):
    [row] = trained_db.connection.execute(f"SELECT osmq.geometry_type({geometry})")

    assert row["geometry_type"] == expected


def test_tag_paper_features_measures_a_street(trained_db):
    street = trained_db.fetch_row("osmq.tag_paper_features", osm_type="way", osm_id=1)

    assert (street["points"], street["area_m2"], street["words"]) == (31, 0, ["street"])
    assert street["mean_edge_m"] == pytest.approx(20, abs=0.1)
    assert street["edge_variance"] < 0.01


def test_categories_excludes_negations_and_access_values(sql):
    tags = {"building": "yes", "shop": "tea", "amenity": "no", "emergency": "yes", "cuisine": "thai"}

    categories = sql("SELECT array_agg(c ORDER BY c) FROM osmq.categories(%s) AS c", json.dumps(tags))

    assert categories == ["building=yes", "shop=tea"]


def list_pairs(examples):
    keys = examples.objects["object_key"][examples.pairs["object_index"]]
    neighbor_keys = examples.neighbors["object_key"][examples.pairs["neighbor_index"]]
    values = (column for name, column in examples.pairs.items() if not name.endswith("_index"))
    return np.column_stack([keys, neighbor_keys, *values]).tolist()


def test_read_examples_in_batches_is_independent_of_batch_size(trained_db, monkeypatch):
    keys = trained_db.read_columns("osmq_internal.tag_batch_order")["key"]
    expected = list_pairs(read_examples(trained_db, keys, False))
    monkeypatch.setattr(examples_module, "EXAMPLE_BATCH_SIZE", len(keys) // 4)

    assert list_pairs(examples_module.read_examples_in_batches(trained_db, keys, False)) == expected


def test_read_examples_measures_turn_at_distant_endpoint(db, tmp_path):
    builder = MapBuilder()
    way_id = builder.add_way([(0, 0), (5_000, 0)], highway="track")
    builder.add_way([(5_000, 0), (5_000, 100)], highway="path")
    builder.add_way([(2_400, 20), (2_600, 20)], highway="primary")
    builder.load(db, tmp_path)
    materialize_inputs(db, {"map"})

    pairs = read_examples(db, np.array([way_id * 4 + 2]), False).pairs

    rows = zip(pairs["roles"], pairs["distances_dm"] / 10, pairs["endpoint_codes"], pairs["turn_angles"], strict=True)
    assert [row for row in rows if row[0] != Role.PEER] == [
        (Role.NEAREST_ROAD, pytest.approx(20, abs=0.2), 0, -1),
        (Role.CONNECTED, 0, 4, 90),
    ]
