from compression import zstd
from datetime import UTC, datetime

import psycopg
import pytest

from osmq.errors import OsmqError
from osmq.pipeline import get_stage_state, registry
from osmq.pipeline.regions.collection import remove_region
from osmq.pipeline.update import run_update


def fix_street(cluster, region, way_id=10):
    cluster.stubs[region].map.ways[way_id][1].update(highway="tertiary")
    del cluster.stubs[region].map.ways[way_id][1]["score"]


def test_collect_result_copies_finding_and_its_objects(cluster):
    cluster.stubs["west"].map.add_way([(0, 300), (100, 300)], id=20, highway="residential")

    assert cluster.run_regions("west") == {}

    [actual], [expected] = (db.fetch_rows("osmq.findings") for db in (cluster.db, cluster.worker_dbs["a"]))
    assert actual | {"first_seen": None} == expected | {"first_seen": None} | {"geom": actual["geom"]}
    assert cluster.db.fetch_rows("osmq.roads") == cluster.worker_dbs["a"].fetch_rows("osmq.roads", way_id=10)
    assert cluster.db.fetch_row("osmq_internal.named_places", name="Westby")


def test_run_region_sends_only_changed_rows(cluster):
    cluster.stubs["west"].add_street(20, [(0, 300), (100, 300)], name="Low Street")
    cluster.run_regions("west")
    fix_street(cluster, "west")

    cluster.run_regions("west")

    lines = zstd.decompress(cluster.last_result.compressed_rows).decode().splitlines()
    assert sorted(line.split("\t")[0] for line in lines) == ["findings", "ways"]
    assert cluster.fetch_statuses() == {10: "fixed", 20: "open"}


def test_collect_result_merges_finding_of_overlapping_extracts(cluster):
    cluster.run_regions("west", "east")

    assert cluster.fetch_statuses() == {10: "open"}
    assert {row["region"] for row in cluster.db.fetch_rows("osmq.finding_regions")} == {"west", "east"}


def test_collect_result_keeps_longest_version_of_street_that_extracts_cut_differently(cluster):
    cluster.stubs["east"].add_street(5, [(400, 0), (700, 0)], name="High Street")

    cluster.run_regions("west", "east")
    assert cluster.fetch_statuses() == {5: "open"}

    remove_region(cluster.db, "east")
    assert cluster.fetch_statuses() == {10: "open"}
    assert [row["way_id"] for row in cluster.db.fetch_rows("osmq.roads")] == [10]


def test_collect_result_keeps_findings_that_share_few_members(cluster):
    for index, (region, way_id) in enumerate([("west", 4), ("west", 5), ("east", 6), ("east", 7)]):
        cluster.stubs[region].add_street(way_id, [(400, 0), (700, index)], name="High Street")

    cluster.run_regions("west", "east")

    assert cluster.fetch_statuses() == {4: "open", 6: "open"}


@pytest.mark.parametrize(("east_year", "expected"), [(2020, "fixed"), (2022, "open")])
def test_collect_result_counts_fix_unless_newer_data_contradicts_it(cluster, monkeypatch, east_year, expected):
    cluster.run_regions("west", "east")
    cluster.db.connection.execute("UPDATE osmq_data.regions SET data_date = make_date(%s, 1, 1)", [east_year])
    monkeypatch.setattr("osmq.ingest.osm.load._compute_data_date", lambda *_: datetime(2021, 1, 1, tzinfo=UTC))
    fix_street(cluster, "west")

    cluster.run_regions("west")

    assert cluster.fetch_statuses() == {10: expected}


def test_collect_result_keeps_finding_that_only_one_region_withdraws(cluster):
    cluster.run_regions("west", "east")
    del cluster.stubs["east"].map.ways[10][1]["score"]

    cluster.run_regions("east")

    assert cluster.fetch_statuses() == {10: "open"}


def test_collect_result_hides_private_finding_its_objects_and_its_review(cluster):
    cluster.stubs["west"].add_street(20, [(0, 300), (100, 300)], name="Low Street", private="yes")
    cluster.run_regions("west", "east")
    cluster.add_review(20, "confirmed")
    cluster.run_regions("west", "east")

    assert [len(db.fetch_rows("osmq.reviews")) for db in cluster.worker_dbs.values()] == [1, 0]
    assert cluster.fetch_statuses() == {10: "open", 20: "confirmed"}
    cluster.db.connection.execute("SET LOCAL osmq.hide_private_data = on")
    assert cluster.fetch_statuses() == {10: "open"}
    assert len({row["finding_id"] for row in cluster.db.fetch_rows("osmq.finding_regions")}) == 1
    assert cluster.db.fetch_rows("osmq.roads", way_id=20) == []


def test_run_region_receives_each_review_and_setting_once(cluster):
    cluster.run_regions("west")
    cluster.add_review(10, "dismissed")
    cluster.db.connection.execute("UPDATE osmq.settings SET value = 0.5 WHERE name = 'etymology.min_doubt'")

    cluster.run_regions("west")
    cluster.run_regions("west")

    region_db = cluster.worker_dbs["a"]
    assert (cluster.fetch_statuses(region_db), len(region_db.fetch_rows("osmq.reviews"))) == ({10: "dismissed"}, 1)
    assert region_db.call_function("osmq.setting", "etymology.min_doubt") == 0.5


def test_get_stage_state_refers_to_regions(cluster):
    cluster.run_regions("west")

    assert "osmq regions list" in get_stage_state(cluster.db, registry.STAGES[0]).message


def test_run_update_refers_to_regions(cluster):
    cluster.run_regions("west")

    with pytest.raises(OsmqError, match="osmq regions run"):
        run_update(cluster.db)


def test_register_regions_rejects_database_with_own_map(cluster):
    cluster.stubs["west"].map.load(cluster.db, cluster.directory)

    with pytest.raises(OsmqError, match=r"inputs of its own \(.*map"):
        cluster.run_regions("west")


def test_load_map_rejects_collecting_database(cluster):
    cluster.run_regions("west")

    with pytest.raises(psycopg.Error, match="this database collects regions"):
        cluster.stubs["west"].map.load(cluster.db, cluster.directory)
