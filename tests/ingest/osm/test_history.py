import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from osmq.errors import OsmqError
from osmq.ingest.osm.history import HistoryRowBuilder
from osmq.ingest.osm.load import load_map
from osmq.ingest.osm.opl import NODE, Batch
from tests.histories import HistoryBuilder, get_time


@pytest.fixture
def history():
    history = HistoryBuilder().add_way(1, [1, 2]).add_way(2, [3, 4]).add_node(9, tags={"amenity": "bench"})
    history.add_relation(1, [("n", 9, ""), ("w", 2, "outer")], {"type": "multipolygon"})
    history.begin_upload(10, 2).add_way(1, name='Mühle, "alt"').add_node(1, north_m=5)
    return history.begin_upload(20, 0).delete_way(2).add_node(9, visible=False).add_relation(1, visible=False)


def read_rows(db, table, *columns):
    return sorted(tuple(row[name] for name in columns) for row in db.fetch_rows(f"osmq_data.{table}"))


def test_load_map_stores_every_version_that_is_not_current(db, tmp_path, history):
    lines = history.load(db, tmp_path)
    assert read_rows(db, "way_history", "way_id", "version", "uid", "replaced_at", "node_ids") == [
        (1, 1, 1, get_time(10), [1, 2]),
        (2, 1, 1, get_time(20), [3, 4]),
        (2, 2, None, None, None),
    ]
    assert read_rows(db, "node_history", "node_id", "version", "lat_e7", "tags") == [
        (1, 1, 500_000_000, None),
        (9, 1, 500_000_000, {"amenity": "bench"}),
        (9, 2, None, None),
    ]
    assert read_rows(db, "relation_history", "version", "first_way_id") == [(1, 2), (2, None)]
    assert [row["name"] for row in db.fetch_rows("osmq.roads")] == ['Mühle, "alt"']
    assert "  History: 8 earlier versions" in lines
    # The last edit is a deletion, and so not on the map.
    assert db.fetch_row("osmq.coverage")["data_date"] == get_time(20)


def test_load_map_with_at_truncates_the_history(db, tmp_path, history):
    history.load(db, tmp_path)
    history.load(db, tmp_path, at=get_time(15))
    assert db.fetch_row("osmq_data.history")["complete_until"] == get_time(15)
    assert read_rows(db, "way_history", "way_id", "version") == [(1, 1)]
    assert len(db.fetch_rows("osmq.roads")) == 2


def test_load_map_with_a_snapshot_deletes_the_history(db, tmp_path, history):
    history.load_and_score(db, tmp_path)
    history.load_and_score(db, tmp_path, "region.osm.pbf")
    for table in ("history", "node_history", "way_history", "relation_history", "contributor_reputation"):
        assert not db.fetch_rows(f"osmq_data.{table}")
    assert db.fetch_row("osmq.road_trust")["correction_risk"] is None
    assert not db.fetch_rows("osmq.revisions", input="history")


def test_load_map_replaces_the_history_of_another_region_only_with_replace(db, tmp_path, history):
    history.load(db, tmp_path)
    other_region = HistoryBuilder(lon=20).add_way(7, [71, 72]).begin_upload(5, 8).add_way(7, name="Quay")
    with pytest.raises(OsmqError, match="another region"):
        other_region.load(db, tmp_path)
    assert len(db.fetch_rows("osmq_data.way_history")) == 3
    other_region.load(db, tmp_path, replace=True)
    assert read_rows(db, "way_history", "way_id") == [(7,)]


def test_load_map_stores_a_version_in_two_files_once(db, tmp_path, history):
    load_map(db, [history.write_file(tmp_path / "a.osh.pbf"), history.write_file(tmp_path / "b.osh")])
    assert db.fetch_row("osmq_data.history")["past_versions"] == 8


def test_load_map_discards_a_history_merged_with_a_snapshot(db, tmp_path, history, capfd):
    load_map(
        db,
        [
            history.write_file(tmp_path / "a.osh.pbf"),
            HistoryBuilder().add_way(5, [5, 6]).write_file(tmp_path / "b.osm.pbf"),
        ],
    )
    assert not db.fetch_rows("osmq_data.history") + db.fetch_rows("osmq_data.way_history")
    assert "Only some of these files have edit history" in capfd.readouterr().err


@given(st.lists(st.lists(st.integers(1, 2**32 - 1), min_size=2, max_size=5), min_size=1, max_size=5))
def test_build_rows_sets_replaced_at_to_the_earliest_later_timestamp(times_by_node):
    rows = [
        {"id": node, "version": number + 1, "edited_at": time, "visible": True, "uid": 1, "tags": ""}
        | {"lon_e7": 0, "lat_e7": 0}
        for node, times in enumerate(times_by_node)
        for number, time in enumerate(times)
    ]
    table = pa.Table.from_pylist(rows)
    table = table.set_column(2, "edited_at", table["edited_at"].cast(pa.timestamp("s", "UTC")))
    [(_, columns)] = HistoryRowBuilder().build_rows(Batch(NODE, table))
    expected = [min(times[later:]) for times in times_by_node for later in range(1, len(times))]
    assert columns["replaced_at"].cast(pa.int64()).to_pylist() == expected
