"""One map has every case. Each case is a street that leaves the west road at its own latitude."""

import pytest
import shapely

from osmq import pipeline
from osmq.db.settings import change_setting
from osmq.db.tables.routing import routing_faults
from osmq.evaluation.routing import evaluate_stage
from osmq.stages.routing import features
from tests.routing_maps import ROAD, CaseMap, list_findings

ONEWAY = ROAD | {"oneway": "yes"}


def build_map():
    builder = CaseMap()
    builder.add_case("gap", [(0, 0), (298, 0)])
    builder.add_case("touching", [(0, 0), (200, 0)])
    builder.add_line([(200, -50), (200, 50), (300, 0)], ROAD | {"name": "Side"})
    builder.add_case("private_footway", [(0, 0), (298, 0)], {"highway": "footway", "access": "private"})
    builder.add_case("overshoot", [(0, 0), (302, 0)])
    builder.add_case("duplicate_nodes", [(0, 0), (300.001, 0)])
    builder.add_case("crossing", [(0, 0), (380, 0)])
    builder.add_case("bridge", [(0, 0), (380, 0)], ROAD | {"bridge": "yes", "layer": "1"})
    builder.add_case("noexit", [(0, 0), (298, 0)])
    builder.add_node(builder.shift((298, 0)), noexit="yes")
    builder.add_case("wall", [(0, 0), (298, 0)])
    builder.add_line([(299, -20), (299, 20)], {"barrier": "wall"})
    builder.add_case("cut_off_by_gap", [(100, 0), (298, 0)])
    builder.add_node(builder.shift((150, 10)), {"addr:housenumber": "1"})
    builder.add_node(builder.shift((160, 10)), amenity="cafe", name="Cafe")
    builder.add_case("island", [(100, 0), (280, 0)])
    builder.add_case("private_island", [(100, 0), (280, 0)], ROAD | {"access": "private"})
    for name, link_tags in {
        "behind_private_road": ROAD | {"access": "private"},
        "behind_ferry": {"route": "ferry"},
        "behind_footway": {"highway": "footway"},
    }.items():
        builder.add_case(name, [(100, 0), (280, 0)])
        builder.add_line([(0, 0), (100, 0)], link_tags)
    for name, link_tags in {"behind_pier": {"man_made": "pier"}, "behind_platform": {"railway": "platform"}}.items():
        builder.add_case(name, [(100, 0), (280, 0)], {"highway": "footway"})
        builder.add_line([(0, 0), (100, 0)], link_tags)
    builder.add_case("behind_square", [(100, 0), (280, 0)], {"highway": "footway"})
    outline_id = builder.add_line([(0, 0), (50, 30), (100, 0), (50, -30), (0, 0)], {})
    builder.add_relation([("w", outline_id, "outer")], type="multipolygon", highway="pedestrian")
    builder.add_case("behind_bollard", [(100, 0), (280, 0)])
    builder.add_line([(0, 0), (100, 0)], ROAD)
    builder.add_node(builder.shift((100, 0)), barrier="bollard")
    builder.add_case("oneway_dead_end", [(0, 0), (200, 0)], ONEWAY)
    builder.add_case("oneway_source", [(200, 0), (0, 0)], ONEWAY)
    builder.add_case("garage", [(0, 0), (200, 0)], ONEWAY)
    builder.add_node(builder.shift((200, 0)), amenity="parking_entrance")
    builder.add_case("reversed", [(200, 0), (100, 0)], ONEWAY)
    builder.add_line([(0, 0), (100, 0)], ONEWAY)
    builder.add_line([(200, 0), (300, 0)], ONEWAY)
    to_id = builder.add_case("restriction", [(100, 0), (300, 0)], ONEWAY)
    from_id = builder.add_line([(0, 0), (100, 0)], ONEWAY)
    members = [("w", from_id, "from"), ("n", builder.add_node(builder.shift((100, 0))), "via"), ("w", to_id, "to")]
    builder.add_relation(members, type="restriction", restriction="no_straight_on")
    way_ids = [builder.add_case("via_way", [(0, 0), (100, 0)], ONEWAY)]
    way_ids += [builder.add_line([(east, 0), (east + 100, 0)], ONEWAY) for east in (100, 200)]
    members = [("w", way_id, role) for way_id, role in zip(way_ids, ("from", "via", "to"), strict=True)]
    builder.add_relation(members, type="restriction", restriction="no_straight_on")
    builder.add_case("forest_track", [(100, 0), (280, 0)], {"highway": "track"})
    builder.add_line([(0, 0), (100, 0)], {"highway": "path"})
    builder.add_case("slip_road", [(0, 0), (100, 0)], ONEWAY)
    builder.add_line([(100, 0), (300, 0)], {"highway": "motorway"})
    builder.add_case("over_motorway", [(0, 0), (300, 0)])
    for east in (100, 120):
        builder.add_line([(east, -100), (east, 100)], {"highway": "motorway", "access": "private"})
    builder.add_case("remote_track", [(100, 0), (200, 0)], {"highway": "track"})
    builder.add_case("two_gaps", [(2, 0), (298, 0)])
    for name in ("dead_end", "other_dead_end"):
        builder.add_case(name, [(0, 0), (100, 0)])
    builder.add_case("clipped", [(100, 0), (280, 0), (285, 0)], ONEWAY)
    del builder.nodes[builder.add_node(builder.shift((285, 0)))]
    # As in `osmium extract -s simple`: clipped ways have their first node, and the nodes of an omitted way remain.
    for north in range(10):
        builder.add_line([(-500, north * 10), (-600, north * 10), (-700, north * 10)], {"waterway": "ditch"})
        del builder.nodes[builder.add_node(builder.shift((-700, north * 10)))]
    builder.add_case("behind_omitted_way", [(100, 0), (280, 0)])
    builder.add_node(builder.shift((60, 0)))
    return builder


@pytest.fixture(scope="module")
def case_db(database_factory, tmp_path_factory):
    with database_factory() as db:
        build_map().load(db, tmp_path_factory.mktemp("routing"))
        change_setting(db, "routing.min_confidence", 0)
        pipeline.ensure_stage_current(db, "routing")
        yield db


@pytest.mark.parametrize(
    ("name", "kind", "reason"),
    [
        ("gap", "unconnected_junction", "Ends 2.0 m from East without joining it. Cars go "),
        ("touching", "unconnected_junction", "Ends on Side without joining it."),
        ("private_footway", "unconnected_junction", "Pedestrians go "),
        ("overshoot", "unconnected_junction", "Ends just past East without joining it."),
        ("duplicate_nodes", "unconnected_junction", "at two separate nodes in one position."),
        ("crossing", "unconnected_junction", "on the same level without a shared node."),
        ("cut_off_by_gap", "unconnected_junction", "Cars cannot reach 200 m of ways, with 1 address and 1 POI."),
        ("two_gaps", "unconnected_junction", "Other such sites on these ways: 1."),
        ("over_motorway", "unconnected_junction", "A bridge or tunnel tag is probably missing. Other such sites"),
        ("island", "routing_island", "Cars cannot reach 180 m of ways. The likeliest link is 20 m long, to East."),
        ("behind_footway", "routing_island", "Cars cannot reach 180 m of ways."),
        ("behind_bollard", "routing_island", "A barrier or a change of level near node"),
        ("oneway_dead_end", "oneway_trap", "Cars cannot leave 200 m of ways."),
        ("oneway_source", "oneway_trap", "Cars cannot reach 200 m of ways."),
        ("reversed", "oneway_trap", "reversing it opens a route."),
    ],
)
def test_routing_findings_reports_fault_once(case_db, name, kind, reason):
    [finding] = list_findings(case_db, name)
    assert finding["kind"] == kind
    assert reason in finding["reason"]


@pytest.mark.parametrize(
    "name",
    [
        *("bridge", "noexit", "private_island", "behind_private_road", "behind_ferry", "behind_pier"),
        *(
            "behind_platform",
            "behind_square",
            "garage",
            "dead_end",
            "forest_track",
            "remote_track",
            "slip_road",
            "clipped",
            "behind_omitted_way",
        ),
    ],
)
def test_routing_findings_omits_explained_case(case_db, name):
    assert list_findings(case_db, name) == []


def test_routing_findings_measures_detour(case_db):
    [finding] = list_findings(case_db, "gap")
    evidence = finding["evidence"]
    assert evidence["modes"] == ["car", "bike", "foot"]
    assert evidence["detour_m"] == pytest.approx(298 + 300 + 2 * 400, rel=0.01)
    assert len(finding["members"]) == 2
    endpoints = shapely.geometry.shape(evidence["detour_line"]).boundary
    assert endpoints.hausdorff_distance(shapely.geometry.shape(evidence["proposed_line"])) < 2e-6


@pytest.mark.parametrize(("name", "expected"), [("oneway_dead_end", "no"), ("reversed", "-1")])
def test_routing_findings_proposes_oneway_edit(case_db, name, expected):
    [finding] = list_findings(case_db, name)
    assert [(edit["key"], edit["old_value"], edit["new_value"]) for edit in finding["edits"]] == [
        ("oneway", "yes", expected)
    ]


def test_routing_findings_proposes_no_edit_for_turn_restriction(case_db):
    findings = [row for row in case_db.fetch_rows("osmq_data.findings") if "turn restrictions" in row["reason"]]
    assert [(row["kind"], row["edits"]) for row in findings] == [("oneway_trap", [])] * 2


@pytest.mark.parametrize(("name", "explained_name"), [("gap", "wall"), ("island", "behind_bollard")])
def test_routing_findings_lowers_confidence_at_barrier(case_db, name, explained_name):
    assert list_findings(case_db, explained_name)[0]["confidence"] < list_findings(case_db, name)[0]["confidence"] - 0.2


def test_routing_fixed_is_empty_on_unchanged_map(case_db):
    assert case_db.fetch_rows("osmq_internal.routing_fixed") == []


def test_replace_faults_does_not_depend_on_tiles(case_db, monkeypatch):
    def read_faults():
        columns = case_db.read_columns(routing_faults, columns=["subject", "fault_type", "other_way_id"])
        return list(zip(*columns.values(), strict=True))

    expected = read_faults()
    monkeypatch.setattr(features, "_MAX_TILE_WAY_COUNT", 10)
    assert len(features.split_map(case_db)) > 1
    with case_db.transaction() as transaction:
        transaction.force_rollback = True
        features.replace_faults(case_db, in_process=True)
        assert read_faults() == expected


def test_evaluate_stage_finds_injected_faults_and_restores_map(case_db):
    ways = case_db.fetch_rows("osmq_data.ways")
    rows = evaluate_stage(case_db, fault_count=1).to_dict()["injected"]
    assert [(row["injected"], row["reported"]) for row in rows] == [(1, 1)] * 3
    assert case_db.fetch_rows("osmq_data.ways") == ways
