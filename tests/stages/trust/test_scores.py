"""The paper's worked examples, its cut-offs, and files that lack history."""

import statistics

import pytest

from osmq import pipeline
from osmq.db.settings import change_setting
from osmq.ingest import changes
from osmq.ingest.osm.load import load_map
from tests.histories import HistoryBuilder


@pytest.fixture(scope="module")
def shared_db(database_factory):
    with database_factory() as db:
        yield db


@pytest.fixture
def db(shared_db):
    with shared_db.transaction() as transaction:
        transaction.force_rollback = True
        yield shared_db


@pytest.fixture
def committed_db(database_factory):
    with database_factory() as db:
        yield db


def change_settings(db, **values):
    for name, value in values.items():
        change_setting(db, f"trust.{name}", value)
    pipeline.ensure_stage_current(db, "trust")


def test_road_trust_reproduces_road_74_of_the_paper(db, tmp_path):
    history = HistoryBuilder().add_way(74, [1, 2])
    edits = [(2, {"maxspeed": "30 mph"}), (3, {"lit": "yes"}), (3, {"lanes": "2"}), (4, {"surface": "asphalt"})]
    edits += [(4, {"nodes": [1, 2, 3]}), (5, {"sidewalk": "both"}), (5, {"width": "7"})]
    for number, (uid, edit) in enumerate(edits, 1):
        history.begin_upload(10 * number, uid).add_way(74, **edit)
    history.begin_upload(110, 1).add_node(8, tags={"shop": "bakery"}).add_way(9, [4, 5, 6, 4], {"building": "yes"})
    history.load_and_score(db, tmp_path)
    change_settings(db, london_cutoffs=1)
    road = db.fetch_row("osmq.road_trust", way_id=74)
    counts = [road[name] for name in ("versions", "confirmations", "users", "tag_edits", "rollbacks", "tags")]
    assert counts == [8, 3, 5, 2, 0, 3]
    assert [road[name] for name in ("direct", "indirect", "stability", "trust", "trusted")] == [0.9, 1, 0, 0.7, True]

    change_settings(db, weight_indirect=0, cutoff_days_unchanged=40, cutoff_trust=0.71)
    road = db.fetch_row("osmq.road_trust", way_id=74)
    assert (road["stability"], road["trust"], road["trusted"]) == (1, 0.7, False)

    # The three recent edits are the only conditions that this cell meets.
    change_settings(db, cutoff_road_idle_days=39)
    assert [cell["active"] for cell in db.fetch_rows("osmq.grid_activity")] == [False]


def test_contributor_reputation_reproduces_the_example_of_the_paper(db, tmp_path):
    history = HistoryBuilder()
    for number in range(172):
        tags = {"name": number < 115, "oneway": number < 51, "bridge": number < 5, "maxspeed": number < 4}
        history.add_way(number + 1, [1, 2], {"highway": "residential"} | {key: "yes" for key in tags if tags[key]})
    history.begin_upload(10, 2).add_way(1, name="Quay").add_way(2, name=None)
    for number in range(20):
        history.add_way(number + 100, highway="service")
    history.load_and_score(db, tmp_path)
    change_settings(db, london_cutoffs=1)
    row = db.fetch_row("osmq.contributor_reputation", uid=1)
    shares = [row[f"{key}_share"] for key in ("name", "highway", "oneway", "bridge", "tunnel", "maxspeed")]
    assert shares == [113 / 115, 152 / 172, 1, 1, None, 1]
    assert (round(row["reputation"], 2), row["reputable"]) == (0.83, True)


def build_town():
    history = HistoryBuilder()
    for way_id, (created, versions) in enumerate([(0, 1), (100, 2), (400, 5), (900, 7)], 1):
        nodes = [way_id * 10, way_id * 10 + 1]
        for node_id in nodes:
            history.begin_upload(created, 1).add_node(node_id, north_m=5_000 * (way_id == 4))
        for number in range(versions):
            history.begin_upload(created + number, number + 1).add_way(way_id, nodes, note=str(number))
    history.begin_upload(500, 7).add_node(3, tags={"amenity": "cafe"}).add_way(
        8, [4, 5, 6, 4], {"building": "yes", "shop": "books"}
    )
    history.add_way(9, [4, 6, 7, 4], {"source": "survey"})
    history.begin_upload(600, 8).add_relation(1, [("w", 9, "outer")], {"type": "multipolygon", "building": "church"})
    return history.begin_upload(1000, 9).add_node(3, tags={"amenity": "pub"})


def test_grid_activity_and_trust_cutoffs_derive_from_the_region(db, tmp_path):
    build_town().load_and_score(db, tmp_path)
    cells = [
        list(cell.values())[1:11]
        for cell in sorted(db.fetch_rows("osmq.grid_activity"), key=lambda row: row["cell_id"])
    ]
    assert cells == [[3, 5, 596, 2, 2, 0, 2, 2, 400, True], [1, 7, 94, 0, 0, None, 0, 0, None, False]]
    cutoffs = {row["name"]: row["value"] for row in db.fetch_rows("osmq.trust_cutoffs")}
    days = [1000, 899, 596, 94]
    central_tendency = (statistics.mean(days) + statistics.median(days) + statistics.pstdev(days)) / 3
    assert (cutoffs["versions"], cutoffs["rollbacks"], cutoffs["roads"]) == (3.5, 1, pytest.approx(5 / 3))
    assert cutoffs["days_unchanged"] == pytest.approx(central_tendency)
    roads = db.read_columns("osmq.road_trust", columns=["stability", "trust", "trusted"])
    assert roads["stability"].tolist() == [1, 1, 1, 0]
    assert (roads["trusted"] == (roads["trust"] >= cutoffs["trust"])).all()


def test_road_trust_of_a_snapshot_has_null_for_history_measures(committed_db, tmp_path, cli):
    db = committed_db
    build_town().load_and_score(db, tmp_path, "region.osm.pbf")
    road = db.fetch_row("osmq.road_trust", way_id=3)
    assert (road["versions"], road["tags"], road["days_unchanged"], road["stability"]) == (5, 2, 596, 1)
    for name in ("confirmations", "users", "tag_edits", "rollbacks", "direct", "trust", "trusted", "correction_risk"):
        assert road[name] is None
    assert {cell["building_users"] for cell in db.fetch_rows("osmq.grid_activity")} == {None}
    assert not db.fetch_rows("osmq.contributor_reputation")
    assert "osm-internal.download.geofabrik.de" in pipeline.get_stage_summary(db, "trust")[-1]
    for command in (("evaluate", "trust"), ("trust", "roads")):
        result = cli(db, *command)
        assert result.status == 1
        assert "osm-internal.download.geofabrik.de" in result.err


def test_road_trust_without_user_ids_has_edits_and_risks(db, tmp_path):
    HistoryBuilder().begin_upload(0, 0).add_way(1, [1, 2]).begin_upload(10, 0).add_way(1, name="Quay").load_and_score(
        db, tmp_path
    )
    road = db.fetch_row("osmq.road_trust")
    assert (road["tag_edits"], road["users"], road["confirmations"], road["trust"]) == (1, None, None, None)
    assert 0 < road["correction_risk"] < 1


def test_road_trust_without_metadata_has_only_the_tag_count(db, tmp_path):
    path = tmp_path / "bare.osh"
    path.write_text(
        '<osm version="0.6"><node id="1" lon="1" lat="1"/><node id="2" lon="1.001" lat="1"/>'
        '<way id="1"><nd ref="1"/><nd ref="2"/><tag k="highway" v="service"/></way></osm>'
    )
    load_map(db, [path])
    pipeline.ensure_stage_current(db, "trust")
    road = db.fetch_row("osmq.road_trust")
    assert (road["tags"], road["versions"], road["stability"], road["correction_risk"]) == (1, None, None, None)


def test_apply_edits_without_user_ids_keeps_the_date_of_the_scores(db, tmp_path):
    build_town().load_and_score(db, tmp_path)
    change_setting(db, "update.renew_share", 1)
    expected = db.fetch_row("osmq.road_trust", way_id=3)
    changes.load_files(
        db, [build_town().begin_upload(1100, 0).add_way(3, lit="yes").write_diff(tmp_path / "public.osc", 1000)]
    )
    pipeline.ensure_stage_current(db, "trust")
    assert db.fetch_row("osmq.road_trust", way_id=3) == expected
    assert "diffs without user ids" in pipeline.get_stage_summary(db, "trust")[-1]


def test_apply_edits_removes_the_risk_of_a_deleted_road(db, tmp_path):
    build_town().load_and_score(db, tmp_path)
    change_setting(db, "update.renew_share", 1)
    changes.load_files(db, [build_town().begin_upload(1100, 5).delete_way(3).write_diff(tmp_path / "delete.osc", 1000)])
    pipeline.ensure_stage_current(db, "trust")
    assert db.read_columns("osmq_data.correction_risks")["way_id"].tolist() == [1, 2, 4]


def test_refresh_succeeds_without_any_highway(db, tmp_path):
    HistoryBuilder().add_way(1, [1, 2], {"barrier": "fence"}).begin_upload(10, 2).add_way(1, height="2").load_and_score(
        db, tmp_path
    )
    assert (
        pipeline.get_stage_state(db, *pipeline.select_stages(["trust"])).status,
        db.fetch_rows("osmq.road_trust"),
    ) == ("done", [])
