from xml.etree import ElementTree

import osmium
import pytest

from tests.publishing_fixtures import MARKUP_NAME, build_edit


@pytest.fixture
def export_fixes(cli, sample, tmp_path):
    """Return a function that exports, and returns the summary and the tags of each modified way."""

    def run_export(*options):
        result = cli(sample.db, "export", tmp_path / "fixes.osm", *options)
        assert result.status == 0, result.err
        ways = ElementTree.parse(tmp_path / "fixes.osm").findall("*[@action='modify']")
        return result.out, {int(way.get("id")): {tag.get("k"): tag.get("v") for tag in way.iter("tag")} for way in ways}

    statement = ";".join(f"UPDATE osmq_data.{table} SET version = {{0}}" for table in ("nodes", "ways", "relations"))
    sample.db.connection.execute(statement.format(3))
    yield run_export
    sample.db.connection.execute(statement.format("NULL"))


def test_export_osm_has_confirmed_edits_with_versions_and_nodes(sample, export_fixes, tmp_path):
    sample.db.call_function("osmq.review_with_value", [sample.ids[10]], "tertiary")
    sample.add_review(20, "needs_survey")
    sample.add_review(21, "confirmed")

    summary, tags_by_id = export_fixes()

    assert tags_by_id == {way_id: {"highway": "tertiary", "name": "High Street"} for way_id in (10, 12)}
    assert "1 confirmed finding on 2 objects. Left out: 1 without a tag change" in summary
    objects = osmium.FileProcessor(tmp_path / "fixes.osm").with_locations()
    ways = [(way.version, [node.location.valid() for node in way.nodes]) for way in objects if way.is_way()]
    assert ways == [(3, [True, True])] * 2


def test_export_osm_omits_finding_that_conflicts_with_unselected_one(sample, export_fixes):
    sample.add_finding([12], "road_unknown_class", 0.4, suggested_value="track")
    sample.publish_findings()
    for way_id in (10, 12, 20):
        sample.add_review(way_id, "confirmed")

    summary, tags_by_id = export_fixes("--kind", "road_class")

    assert tags_by_id == {20: {"highway": "track", "name": MARKUP_NAME}}
    assert "1 in conflict" in summary


def test_export_osm_omits_edit_of_changed_tag(sample, export_fixes):
    sample.update_finding(20, "edits", [build_edit(20, "highway", "path", "track")])
    sample.add_review(20, "confirmed")

    summary, tags_by_id = export_fixes()

    assert (tags_by_id, "1 on a tag that has changed" in summary) == ({}, True)


def test_export_osm_omits_finding_with_clipped_member(sample, export_fixes):
    sample.add_review(10, "confirmed")
    sample.db.connection.execute("UPDATE osmq_data.ways SET flaw = 'clipped' WHERE way_id = 12")
    try:
        summary, tags_by_id = export_fixes()
    finally:
        sample.db.connection.execute("UPDATE osmq_data.ways SET flaw = NULL WHERE way_id = 12")

    assert (tags_by_id, "1 on an object that is incomplete" in summary) == ({}, True)


def test_export_osm_keeps_members_of_relation(sample, export_fixes, tmp_path):
    relation_id = sample.db.fetch_row("osmq.boundaries", name="Westby")["osm_id"]
    sample.update_finding(20, "edits", [build_edit(relation_id, "admin_level", "8", None) | {"osm_type": "relation"}])
    sample.add_review(20, "confirmed")

    assert list(export_fixes()[1][relation_id]) == ["boundary", "name", "type"]
    [member] = ElementTree.parse(tmp_path / "fixes.osm").iter("member")
    assert (member.get("type"), member.get("role")) == ("way", "outer")


def test_export_osm_refuses_other_status(cli, sample, tmp_path):
    assert "only confirmed" in cli(sample.db, "export", tmp_path / "fixes.osm", "--status", "open").err


def test_export_gpx_has_findings_to_survey(cli, sample, tmp_path):
    sample.add_review(20, "needs_survey", "gate\x01?")

    cli(sample.db, "export", tmp_path / "survey.gpx")

    [waypoint] = ElementTree.parse(tmp_path / "survey.gpx").findall("{*}wpt")
    assert waypoint.findtext("{*}name") == MARKUP_NAME
    assert waypoint.findtext("{*}desc").endswith("gate\ufffd?")
    assert not sample.db.fetch_rows("osmq_internal.current_reviews")
