"""Edits on a connected network with routes: the other stages' evidence, route gaps, groups and `osmq update`."""

import copy
import tempfile
from pathlib import Path

import osmium
import pytest
from osmium.osm import mutable

from osmq import pipeline
from osmq.db.tables.edits import edit_log
from osmq.db.tables.findings import findings
from osmq.ingest import changes
from osmq.stages import edits, routing
from tests.routing_maps import ROAD, CaseMap

STAGE_NAMES = ["routing", "edits"]
PRIMARY = {"highway": "primary"}
ROUTE_CASES = "member_removed", "careless_split", "careful_split", "route_shortened"


def build_maps():
    """Return the map before and after the edits, and the ids of each case's ways and route."""
    before, way_ids, route_ids = CaseMap(), {}, {}

    def add_street(name, tags):
        lines = [[(east, 0), (east + 50, 0), (east + 100, 0)] for east in (0, 100, 200)]
        way_ids[name] = [before.add_case(name, lines[0], tags)]
        way_ids[name] += [before.add_line(line, tags | {"name": name}) for line in lines[1:]]

    for name in ("deleted", "retagged"):
        add_street(name, PRIMARY)
    for name in ("reversed", "repaired"):
        add_street(name, ROAD | {"oneway": "yes"})
    before.ways[way_ids["repaired"][1]][0].reverse()
    for name in ROUTE_CASES:
        add_street(name, ROAD)
        members = [("w", way_id, "") for way_id in way_ids[name]]
        route_ids[name] = before.add_relation(members, type="route", route="bus", name=name)
    before.add_outer_roads()

    after = copy.deepcopy(before)
    del after.ways[way_ids["deleted"][1]]
    for way_id in way_ids["retagged"]:
        after.ways[way_id][1]["highway"] = "footway"
    for name in ("reversed", "repaired"):
        after.ways[way_ids[name][1]][0].reverse()
    del after.relations[route_ids["member_removed"]][0][1], after.relations[route_ids["route_shortened"]][0][2]
    for new_id, name in enumerate(("careless_split", "careful_split"), 1000):
        node_ids, tags = after.ways[way_ids[name][1]]
        after.ways[way_ids[name][1]], after.ways[new_id] = (node_ids[:2], tags), (node_ids[1:], tags)
    after.relations[route_ids["careful_split"]][0].insert(2, ("w", 1001, ""))
    after.relations[route_ids["careful_split"]][1]["name"] = "X9: careful → split"
    after.relations[route_ids["route_shortened"]][1]["name"] = "qzxjkw"
    after.ways[way_ids["route_shortened"][0]][1]["highway"] = "resdential"
    return before, after, way_ids, route_ids


BEFORE, AFTER, WAY_IDS, ROUTE_IDS = build_maps()


def write_diff(old_map, new_map, path, version):
    metadata = {"version": version, "timestamp": f"2030-01-0{version}T00:00:00Z"}
    with osmium.SimpleWriter(path) as writer:
        for way_id in sorted(old_map.ways | new_map.ways):
            if (way := new_map.ways.get(way_id)) != old_map.ways.get(way_id):
                node_ids, tags = way or ([], {})
                writer.add(mutable.Way(id=way_id, nodes=node_ids, tags=tags, visible=bool(way), **metadata))
        for relation_id, (members, tags) in new_map.relations.items():
            if (members, tags) != old_map.relations[relation_id]:
                writer.add(mutable.Relation(id=relation_id, members=members, tags=tags, **metadata))
    return path


def get_finding(db, osm_type, osm_id):
    return db.fetch_row(findings, stage="edits", osm_type=osm_type, osm_id=osm_id)


def load_street_network(db):
    with tempfile.TemporaryDirectory() as directory:
        BEFORE.load_with_coverage(db, Path(directory))
    assert not pipeline.describe_failures(pipeline.refresh_stages(db, STAGE_NAMES))


@pytest.fixture(scope="module")
def edited_db(database_factory, tmp_path_factory):
    with database_factory(load_street_network) as db:
        changes.load_files(db, [write_diff(BEFORE, AFTER, tmp_path_factory.mktemp("edits") / "edits.osc", 2)])
        assert not pipeline.describe_failures(pipeline.refresh_stages(db, STAGE_NAMES))
        yield db


def test_findings_group_adjacent_edits_of_one_key(edited_db):
    [finding] = edited_db.fetch_rows(findings, stage="edits", current_value="footway")

    assert sorted(finding["members"]) == [f"way/{way_id}" for way_id in WAY_IDS["retagged"]]
    assert [edit["new_value"] for edit in finding["edits"]] == ["primary"] * 3


def test_findings_rank_deleted_primary_road_high(edited_db):
    finding = get_finding(edited_db, "way", WAY_IDS["deleted"][1])

    assert finding["confidence"] > 0.3
    assert "Ways of its type continue at both ends." in finding["reason"]


def test_findings_name_unknown_tag(edited_db):
    assert "but not highway=resdential." in get_finding(edited_db, "way", WAY_IDS["route_shortened"][0])["reason"]


@pytest.mark.parametrize(("name", "is_reported"), [("careful_split", False), ("route_shortened", True)])
def test_findings_report_route_name_only_if_replaced(edited_db, name, is_reported):
    assert bool(get_finding(edited_db, "relation", ROUTE_IDS[name])) == is_reported


def test_apply_evidence_separates_caused_from_resolved_routing_fault(edited_db):
    caused, resolved = (edited_db.fetch_row("osmq.edits", osm_id=WAY_IDS[name][1]) for name in ("reversed", "repaired"))

    assert "A routing fault appeared here: Cars cannot" in caused["reason"]
    assert "It resolved this finding: Cars cannot" in resolved["reason"]
    assert resolved["error_probability"] < caused["error_probability"] / 2


@pytest.mark.parametrize(
    ("state", "old_value", "new_value", "expected"),
    [
        ("open", "footway", "primary", ["old_value_proposed"]),
        ("open", "footway", "service", ["value_questioned"]),
        ("fixed", "primary", "footway", ["resolved"]),
        ("withdrawn", "primary", "footway", []),
        ("open", "track", "primary", []),
    ],
)
def test_list_edit_effects_matches_tag_finding_by_value(rollback_db, state, old_value, new_value, expected):
    way_id = WAY_IDS["retagged"][0]
    edit = {"osm_type": "way", "osm_id": way_id, "key": "highway", "old_value": old_value, "new_value": new_value}
    values = {"stage": "roadtype", "state": state, "edits": [edit]}
    rollback_db.execute(findings.update().filter_by(stage="edits", current_value="footway").values(values))
    edit_id = rollback_db.fetch_row(edit_log, osm_type="way", osm_id=way_id)["edit_id"]

    assert [row["effect"] for row in rollback_db.fetch_rows("osmq_internal.list_edit_effects", [[edit_id]])] == expected


def test_list_route_gaps_reports_only_broken_routes(edited_db):
    rows = [row for row in edited_db.fetch_rows(findings, stage="edits") if row["evidence"]["aspect"] == "route"]

    assert {(row["osm_type"], row["osm_id"], row["reason"].partition("It leaves ")[2]) for row in rows} == {
        ("relation", ROUTE_IDS["member_removed"], "a gap in the bus route member_removed."),
        ("way", WAY_IDS["careless_split"][1], "a gap in the bus route careless_split."),
    }


def test_apply_edits_marks_only_closed_route_gap_fixed(rollback_db, tmp_path):
    repaired = copy.deepcopy(AFTER)
    repaired.relations[ROUTE_IDS["careless_split"]][0].append(("w", 1000, ""))

    changes.load_files(rollback_db, [write_diff(AFTER, repaired, tmp_path / "repair.osc", 3)])
    pipeline.ensure_stage_current(rollback_db, "edits")

    assert get_finding(rollback_db, "way", WAY_IDS["careless_split"][1])["state"] == "fixed"
    assert get_finding(rollback_db, "relation", ROUTE_IDS["member_removed"])["state"] == "open"


def test_update_prints_new_findings_once(database_factory, cli, tmp_path, monkeypatch):
    monkeypatch.setattr("osmq.pipeline.registry.STAGES", (routing.STAGE, edits.STAGE))
    write_diff(BEFORE, AFTER, tmp_path / "edits.osc", 2)

    with database_factory(load_street_network) as db:
        first, second = (cli(db, "update", "--watch", tmp_path).out for _ in range(2))

    assert 'highway changed from "primary" to "footway"' in first
    assert "Findings: 0 new" in second
    assert "footway" not in second
