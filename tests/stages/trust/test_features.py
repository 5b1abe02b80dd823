"""The direct measures and reputation, on one history in which each way is a separate case."""

import pytest

from osmq import pipeline
from osmq.db.settings import change_setting
from osmq.ingest import changes
from tests.histories import HistoryBuilder, get_time

COUNT_COLUMNS = "versions", "confirmations", "users", "tag_edits", "rollbacks"


def build_cases():
    history = HistoryBuilder()
    upload = history.begin_upload
    upload(0, 1).add_way(1, [11, 12])
    upload(10, 2).add_way(1, surface="asphalt")
    upload(20, 2).add_way(1, lit="yes")
    upload(30, 3).add_way(1, name="Quay")

    upload(0, 1).add_way(2, [21, 22]).add_way(3, [31, 32])
    upload(10, 2).add_node(21, north_m=3).add_node(22, north_m=3).add_node(31, north_m=3)
    upload(10.001, 2).add_way(3, surface="asphalt")
    upload(20, 3).add_node(21, 3, {"highway": "stop"})

    upload(0, 1).add_node(43)
    upload(5, 3).add_node(43, north_m=1)
    upload(6, 1).add_way(4, [41, 42, 43, 44])
    upload(10, 1).add_way(4, [41, 43, 44])
    upload(20, 2).add_node(42, north_m=9)

    upload(0, 1).add_way(5, [51, 52]).add_way(6, [61, 62]).add_way(7, [71, 72])
    upload(10, 2).add_way(5, name="Rude").delete_way(6).add_way(7, version_gap=3, surface="asphalt")
    upload(11, 3).add_way(5, name="Mill Lane")
    upload(20, 3).add_way(6)

    upload(0, 0).add_way(8, [81, 82])
    upload(10, 0).add_way(8, lit="yes")
    upload(20, 2).add_way(8, surface="asphalt")

    # Splits.
    upload(0, 1).add_way(10, [101, 102, 103, 104]).add_way(13, [131, 132]).add_way(16, [161, 162, 163])
    upload(10, 2).add_way(10, lit="yes")
    upload(50, 3).add_way(11, [102, 103, 104], lit="yes").add_way(10, [101, 102])
    upload(50, 3).add_way(14, [133, 134], bridge="yes").add_way(15, [134, 132]).add_way(13, [131, 133])
    upload(50, 3).add_way(16, [161, 162]).add_way(17, [163, 164]).add_way(18, [161, 165, 163])
    upload(60, 4).add_way(12, [103, 104], lit="yes").add_way(11, [102, 103])

    # Reputation.
    upload(0, 11).add_way(20, [201, 202])
    upload(10, 11).add_way(20, name="Own Change")
    upload(20, 12).add_way(20, highway="service")
    upload(0, 13).add_way(21, [211, 212])
    upload(0, 14).add_way(22, [221, 222]).add_way(23, [222, 223])
    upload(10, 12).delete_way(21).add_way(22, [221, 222, 223]).delete_way(23)
    upload(0, 15).add_way(24, [241, 242])
    upload(10, 16).add_way(24, version_gap=1, name="After Gap")
    upload(0, 17).add_way(25, [251, 252, 253])
    upload(10, 18).add_way(26, [252, 253], highway="footway").add_way(25, [251, 252])
    return upload(100, 1).add_node(999)


@pytest.fixture(scope="module")
def db(database_factory, tmp_path_factory):
    with database_factory() as db:
        build_cases().load_and_score(db, tmp_path_factory.mktemp("cases"))
        yield db


@pytest.mark.parametrize(
    ("way_id", "counts", "last_edit_day"),
    [
        pytest.param(1, (4, 1, 3, 1, 0), 30, id="only another contributor confirms, and only without a change"),
        pytest.param(2, (1, 0, 2, 1, 0), 10, id="moving nodes is one edit, and tagging a node is none"),
        pytest.param(3, (2, 0, 2, 1, 0), 10.001, id="a version saved with a move is no confirmation"),
        pytest.param(4, (2, 0, 1, 1, 0), 10, id="moves count only while the way holds the node"),
        pytest.param(5, (3, 0, 3, 2, 1), 11, id="a revert is a rollback"),
        pytest.param(6, (3, 0, 3, 0, 2), 20, id="deleted and restored"),
        pytest.param(7, (2, 0, 2, 0, 0), 10, id="rows are counted, and nothing is confirmed across a gap"),
        pytest.param(8, (3, 0, 1, 0, 0), 20, id="anonymous edits add no user"),
        pytest.param(10, (3, 1, 3, 0, 0), 10, id="a split confirms nothing and leaves the road stable"),
        pytest.param(11, (4, 1, 4, 0, 0), 10, id="a split-off way inherits the history"),
        pytest.param(12, (4, 1, 4, 0, 0), 10, id="a way split off twice inherits the history"),
        pytest.param(14, (2, 0, 2, 1, 0), 50, id="a bridge split off at new nodes"),
        pytest.param(15, (2, 0, 2, 0, 0), 0, id="the way beyond that bridge"),
        pytest.param(16, (2, 0, 2, 1, 0), 50, id="shortening is an edit"),
        pytest.param(17, (1, 0, 1, 0, 0), 50, id="a new road from the dropped node is new"),
        pytest.param(18, (1, 0, 1, 0, 0), 50, id="a crescent between old nodes is new"),
    ],
)
def test_road_trust_direct_measures(db, way_id, counts, last_edit_day):
    road = db.fetch_row("osmq.road_trust", way_id=way_id)
    assert tuple(road[name] for name in COUNT_COLUMNS) == counts
    assert road["days_unchanged"] == pytest.approx(100 - last_edit_day, abs=1e-4)
    assert road["has_gap"] == (way_id == 7)


def test_road_trust_at_omits_a_way_only_while_it_is_deleted(db):
    row_counts = [len(db.fetch_rows("osmq.road_trust_at", [get_time(day)], way_id=6)) for day in (-1, 5, 15, 25)]
    assert row_counts == [0, 1, 0, 1]


@pytest.mark.parametrize(
    ("uid", "shares"),
    [
        pytest.param(11, (1, 0), id="only a change by another contributor overturns a value"),
        pytest.param(13, (0, 0), id="a deletion removes the tags"),
        pytest.param(14, (1, 1), id="a merge removes no tags"),
        pytest.param(15, (1, 1), id="no value is overturned across a gap"),
        pytest.param(16, None, id="no value is attributed across a gap"),
        pytest.param(17, (1, 0), id="a change on a split-off way counts"),
        pytest.param(4, None, id="a split is no contribution"),
        pytest.param(0, None, id="anonymous edits have no contributor"),
    ],
)
def test_contributor_reputation_shares(db, uid, shares):
    row = db.fetch_row("osmq.contributor_reputation", uid=uid)
    assert (row and (row["name_share"], row["highway_share"])) == shares


def test_compute_risk_examples_labels_changes_on_remaining_ways(db):
    examples = db.fetch_rows("osmq_internal.compute_risk_examples", [get_time(7), get_time(100)])
    corrected = {(row["way_id"], row["key"]) for row in examples if row["corrected"]}
    assert corrected == {(1, "name"), (20, "name"), (20, "highway"), (24, "name")}
    assert not {21, 23} & {row["way_id"] for row in examples}


@pytest.mark.parametrize("day", [7, 15, 55])
def test_road_trust_at_and_related_functions_ignore_later_edits(db, database_factory, tmp_path, day):
    functions = "osmq.road_trust_at", "osmq.grid_activity_at", "osmq.contributor_reputation_at"
    with database_factory() as earlier_db:
        build_cases().load_and_score(earlier_db, tmp_path, at=get_time(day))
        for function in (*functions, "osmq_internal.compute_risk_features"):
            rows = [sorted(map(repr, region.fetch_rows(function, [get_time(day)]))) for region in (db, earlier_db)]
            assert rows[0]
            assert rows[0] == rows[1]


def test_apply_edits_gives_the_counts_of_a_fresh_load(db, database_factory, tmp_path, capfd):
    with database_factory() as updated_db:
        build_cases().load_and_score(updated_db, tmp_path, at=get_time(15))
        change_setting(updated_db, "update.renew_share", 1)
        changes.load_files(updated_db, [build_cases().write_diff(tmp_path / "rest.osc", 15)])
        capfd.readouterr()
        pipeline.ensure_stage_current(updated_db, "trust")
        assert "applying the edits" in capfd.readouterr().err
        counts = [
            {road["way_id"]: [road[name] for name in COUNT_COLUMNS] for road in region.fetch_rows("osmq.road_trust")}
            for region in (db, updated_db)
        ]
        assert counts[0] == counts[1]
        assert updated_db.fetch_row("osmq.road_trust", way_id=12)["correction_risk"] > 0
        assert [updated_db.fetch_row("osmq.road_trust", way_id=way_id)["as_of"] for way_id in (5, 12)] == [
            get_time(15),
            get_time(100),
        ]
        pipeline.refresh_stages(updated_db, ["trust"], full=True)
        for view in ("osmq.road_trust", "osmq.grid_activity", "osmq.contributor_reputation"):
            assert sorted(map(repr, updated_db.fetch_rows(view))) == sorted(map(repr, db.fetch_rows(view)))


def test_compute_features_on_workers_equals_a_single_batch(db, database_factory, tmp_path, monkeypatch):
    monkeypatch.setattr("osmq.stages.trust.features.WAY_BATCH_SIZE", 2)
    with database_factory() as batched_db:
        build_cases().load_and_score(batched_db, tmp_path)
        for table in ("osmq_data.way_lineage", "osmq_data.road_edits", "osmq_data.road_values"):
            query = f"SELECT t::text FROM {table} AS t ORDER BY 1"
            expected = db.connection.execute(query).fetchall()
            assert expected and batched_db.connection.execute(query).fetchall() == expected, table
