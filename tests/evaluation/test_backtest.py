import copy

import pytest
from psycopg.types.json import Jsonb

from osmq.evaluation import run_evaluation


@pytest.mark.parametrize(
    ("tags", "later_tags", "expected"),
    [
        ({"highway": "service"}, {"highway": "track"}, True),
        ({"highway": "service", "name": "A"}, {"highway": "service"}, True),
        ({"highway": "service"}, {"highway": "service", "name": "A"}, False),
        ({"highway": "construction"}, {"highway": "primary"}, False),
        ({"building": "yes"}, {"building": "house"}, False),
        ({"shop": "bakery", "phone": "1"}, {"shop": "bakery", "phone": "2"}, False),
    ],
)
def test_is_corrected(sql, tags, later_tags, expected):
    assert sql("SELECT osmq_internal.is_corrected(%s, %s)", Jsonb(tags), Jsonb(later_tags)) is expected


def test_evaluate_findings_counts_units_hits_and_values(db, stub, tmp_path):
    stub.map.ways[10][1]["suggest"] = "service"
    stub.add_street(11, [(400, 0), (500, 0)], name="High Street")
    stub.add_street(20, [(0, 100), (400, 100)], name="Other Value Street", suggest="service")
    stub.add_street(30, [(0, 200), (400, 200)], name="Unchanged Street", suggest="service")
    stub.add_street(40, [(0, 300), (400, 300)], name="Deleted Street", suggest="service")
    stub.map.add_way([(0, 400), (400, 400)], id=50, highway="track", name="Unflagged Street")
    stub.publish_findings()
    db.connection.execute("UPDATE osmq_data.findings SET stage = 'roadtype'")
    later_map = copy.deepcopy(stub.map)
    for way_id, highway in {10: "service", 11: "service", 20: "track", 50: "service"}.items():
        later_map.ways[way_id][1]["highway"] = highway
    del later_map.ways[40]

    report = run_evaluation(db, "findings", later=later_map.write(tmp_path / "later.osm")).to_dict()

    # The six units are four streets, the boundary and the village.
    expected = {"findings": 3, "units": 3, "hits": 2, "base_rate": 3 / 6, "recall": 2 / 3, "same_value": 1 / 2}
    assert {key: report["kinds"][0][key] for key in expected} == pytest.approx(expected)
    assert [(row["decided"], row["agreed"]) for row in report["calibration"]] == [(2, 0.5)]
