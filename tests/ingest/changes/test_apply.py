import gzip

import pytest

from osmq.errors import OsmqError
from osmq.ingest.changes import load_files
from tests.histories import HistoryBuilder, get_time

HISTORY_TABLES = "node_history", "way_history", "relation_history", "history"
AREA = "9.9,49.9,10.1,50.01"
OUTSIDE_M = 5000


def write_osc(directory, name, body, generator="test"):
    (directory / name).write_text(f'<osmChange version="0.6" generator="{generator}">{body}</osmChange>')
    return [directory / name]


@pytest.mark.parametrize("random_history", range(3), indirect=True)
def test_load_files_with_overlapping_diffs_equals_the_later_history(db, tmp_path, random_history, dump_map):
    random_history.load(db, tmp_path, at=get_time(1))
    spans = [(0.5, 2), (1.5, 4), (1, 2), (4, 6)]

    load_files(db, [random_history.write_diff(tmp_path / f"{index}.osc.gz", *span) for index, span in enumerate(spans)])

    actual = dump_map(HISTORY_TABLES)
    random_history.load(db, tmp_path)
    assert actual == dump_map(HISTORY_TABLES)


@pytest.mark.parametrize("random_history", [3], indirect=True)
def test_load_files_with_public_diffs_updates_the_map_but_not_the_history(db, tmp_path, cli, random_history, dump_map):
    random_history.load(db, tmp_path, at=get_time(1))

    load_files(db, [random_history.write_diff(tmp_path / f"{n}.osc", n, n + 1, is_public=True) for n in range(1, 6)])

    assert db.fetch_row("osmq.history")["complete_until"] == get_time(1)
    assert "trust is as of 2010-01-02" in cli(db, "status").out
    actual = dump_map(ignored_columns=["uid"])
    random_history.load(db, tmp_path)
    assert actual == dump_map(ignored_columns=["uid"])


def test_load_files_deletes_and_restores_at_an_equal_version(db, tmp_path):
    HistoryBuilder().add_way(1, [1, 2]).load(db, tmp_path, "region.osm.pbf")
    node = '<node id="2" version="1" lat="50" lon="10.0002"/>'
    deletion = write_osc(tmp_path, "1.osc", f"<delete>{node}</delete><modify>{node}</modify>")

    load_files(db, deletion)
    assert db.fetch_row("osmq.coverage")["counts"]["ways_clipped"] == 1

    load_files(db, write_osc(tmp_path, "2.osc", f"<create>{node}</create>"))
    assert "applied before" in load_files(db, deletion)[0]
    assert db.fetch_row("osmq.roads")["clipped"] is False


def test_load_files_clips_a_worldwide_diff_to_the_region(db, tmp_path):
    HistoryBuilder().add_way(1, [1, 2, 3]).load(db, tmp_path, "region.osm.pbf")
    body = "".join(f'<node id="{node_id}" version="1" lat="-30" lon="{node_id}"/>' for node_id in (91, 92, 93))
    body += """<way id="7" version="1"><nd ref="91"/><nd ref="92"/></way>
        <way id="8" version="1"><nd ref="2"/><nd ref="93"/></way>
        <relation id="1" version="1"><member type="way" ref="1" role=""/></relation>
        <relation id="7" version="1"><member type="way" ref="7" role=""/></relation>"""

    [summary] = load_files(db, write_osc(tmp_path, "world.osc", f"<create>{body}</create>"))

    assert "3 objects changed, 4 outside the region" in summary
    ids = [db.read_columns(f"osmq_data.{name}s")[f"{name}_id"].tolist() for name in ("node", "way", "relation")]
    assert ids == [[1, 2, 3, 93], [1, 8], [1]]


def test_load_files_removes_objects_that_leave_the_area(db, tmp_path, dump_map):
    history = HistoryBuilder().add_node(9, tags={"amenity": "bench"})
    for node_id in (4, 6, 21, 22, 31, 32):
        history.add_node(node_id, OUTSIDE_M + node_id)
    history.add_way(1, [1, 2]).add_way(2, [3, 4]).add_way(3, [5, 6, 4]).add_way(4, [7, 8])
    history.add_relation(1, [("w", 2, "")], {"type": "route"}).add_relation(2, [("n", 9, "")], {"type": "site"})
    for relation_id, first_id in ((3, 20), (4, 30)):
        history.add_way(first_id, [first_id + 1, first_id, first_id + 2]).add_way(
            first_id + 1, [first_id + 2, first_id + 1]
        )
        history.add_relation(
            relation_id, [("w", first_id, "outer"), ("w", first_id + 1, "outer")], {"type": "multipolygon"}
        )
    history.load(db, tmp_path, "region.osm.pbf", area=AREA)
    history.begin_upload(1, 1).add_way(3, [5, 4]).add_way(31, note="stays with its multipolygon")
    for node_id in (9, 3, 8, 20):
        history.add_node(node_id, OUTSIDE_M)

    load_files(db, [history.write_diff(tmp_path / "1.osc", 0, is_public=True)])

    assert db.read_columns("osmq_data.ways")["way_id"].tolist() == [1, 3, 4, 30, 31]
    actual = dump_map()
    history.load(db, tmp_path, "region.osm.pbf", area=AREA)
    assert actual == dump_map()


def test_load_files_refuses_an_editors_changes(db, tmp_path, dump_map):
    history = HistoryBuilder().add_way(1, [1, 2]).add_relation(1, [("w", 1, "")], {"type": "route"})
    history.load(db, tmp_path, "region.osm.pbf")
    expected = dump_map()
    new_node = '<node id="5" version="1" lat="50" lon="10.00015"/>'
    way = '<way id="1" version="1"><nd ref="1"/><nd ref="2"/><tag k="highway" v="tertiary"/></way>'
    cases = [
        ('<node id="-1" lat="50" lon="10"/>', "test", "node -1 has a placeholder id"),
        ("", "JOSM", "saved by JOSM"),
        (way, "test", "way 1 is changed without a new version"),
        ('<node id="2" version="1" lat="50.001" lon="10.0002"/>', "test", "node 2 is changed"),
        ('<relation id="1" version="1"><tag k="type" v="route"/></relation>', "test", "relation 1 is changed"),
    ]

    for body, generator, cause in cases:
        with pytest.raises(OsmqError, match=f"editor.osc holds an editor's changes.*{cause}"):
            load_files(db, write_osc(tmp_path, "editor.osc", f"<modify>{new_node}{body}</modify>", generator))

    assert dump_map() == expected


def test_load_files_refuses_invalid_input(db, tmp_path):
    with pytest.raises(OsmqError, match="need a map"):
        load_files(db, write_osc(tmp_path, "early.osc", ""))
    HistoryBuilder().add_way(1, [1, 2]).load(db, tmp_path, "region.osm")
    (tmp_path / "bomb.osc.gz").write_bytes(gzip.compress(b" " * 30_000_000))
    (tmp_path / "entity.osc").write_text('<!DOCTYPE a [<!ENTITY b "c">]><osmChange version="0.6">&b;</osmChange>')

    for name, cause in [("region.osm", "not a change file"), ("bomb.osc.gz", "200 times"), ("entity.osc", "entities")]:
        with pytest.raises(OsmqError, match=cause):
            load_files(db, [tmp_path / name])
