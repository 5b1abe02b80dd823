"""Diffs, traces and maps without a network."""

import pytest

from osmq import pipeline
from osmq.db.settings import change_setting
from osmq.ingest import changes
from osmq.ingest.traces import prepare_trace, store_traces
from osmq.ingest.traces.track import Track
from tests.maps import MapBuilder
from tests.rides import MONDAY_8AM, build_track_points, sample_fixes
from tests.routing_maps import ROAD, CaseMap, list_findings


def format_way(way_id, node_ids, tags):
    children = [f'<nd ref="{node_id}"/>' for node_id in node_ids]
    children += [f'<tag k="{key}" v="{value}"/>' for key, value in tags.items()]
    return f'<way id="{way_id}" version="2" timestamp="2030-01-01T00:00:00Z">{"".join(children)}</way>'


def test_apply_edits_closes_and_opens_findings(db, tmp_path):
    builder, edits = CaseMap(), []

    def edit_way(way_id, positions, tags):
        edits.append(format_way(way_id, [builder.add_node(builder.shift(position)) for position in positions], tags))

    builder.add_case("extended", [(0, 0), (298, 0)])
    edit_way(900, [(298, 0), (300, 0)], ROAD)
    builder.add_case("unchanged", [(0, 0), (298, 0)])
    edit_way(
        builder.add_case("closed", [(100, 0), (280, 0)]),
        [(100, 0), (280, 0)],
        ROAD | {"name": "closed", "access": "no"},
    )
    way_id = builder.add_case("redirected", [(0, 0), (200, 0)], ROAD | {"oneway": "yes"})
    edit_way(way_id, [(0, 0), (200, 0)], ROAD | {"name": "redirected"})
    way_id = builder.add_case("broken", [(0, 0), (200, 0)])
    edit_way(way_id, [(0, 0), (200, 0)], ROAD | {"name": "broken", "oneway": "yes"})
    # The way keeps its geometry and its routing tags, but gets a new last node at the same position.
    way_id = builder.add_case("unglued", [(0, 0), (300, 0)])
    edits.append('<node id="9000" version="1" lon="{}" lat="{}"/>'.format(*builder.to_degrees(builder.shift((300, 0)))))
    edits.append(format_way(way_id, [builder.ways[way_id][0][0], 9000], ROAD | {"name": "unglued", "lit": "yes"}))
    builder.add_case("far_island", [(280, 0), (150, 0)])
    builder.add_line([(150, 0), (150, 1200)], ROAD)
    builder.north += 1200
    edit_way(901, [(150, 0), (0, 0)], ROAD)
    builder.load(db, tmp_path)
    change_setting(db, "update.renew_share", 1)
    pipeline.ensure_stage_current(db, "routing")
    (path := tmp_path / "edits.osc").write_text(
        f'<osmChange version="0.6"><modify>{"".join(edits)}</modify></osmChange>'
    )
    changes.load_files(db, [path])
    pipeline.ensure_stage_current(db, "routing")

    assert db.fetch_row("osmq_internal.stage_records", stage="routing")["last_full_refresh_edit_count"] == 0
    expected = {"extended": "fixed", "redirected": "fixed", "far_island": "fixed"}
    expected |= {"unchanged": "open", "broken": "open", "unglued": "open", "closed": "withdrawn"}
    assert {name: [row["state"] for row in list_findings(db, name)] for name in expected} == {
        name: [state] for name, state in expected.items()
    }


@pytest.fixture(scope="module")
def trace_db(database_factory, tmp_path_factory):
    builder = CaseMap()
    for name in ("avoided", "ridden", "ridden_once", "untraced"):
        builder.add_case(name, [(0, 0), (297, 0)])
    builder.add_case("island", [(80, 0), (150, 0), (150, 700)])
    builder.north += 800
    routes = [[(297, 400), (0, 400), (0, 0), (300, 0), (300, 600)]] * 3
    routes += [[(0, 700), (0, 800), (300, 800), (300, 1100)]] * 3 + [[(0, 1100), (0, 1200), (300, 1200), (300, 1500)]]
    routes += [[(0, 1650), (0, 2000), (150, 2000), (150, 2500)]] * 3
    points = [
        build_track_points(builder, sample_fixes(route, seed=index), MONDAY_8AM + index * 90_000)
        for index, route in enumerate(routes)
    ]
    with database_factory() as db:
        builder.load(db, tmp_path_factory.mktemp("routing"))
        change_setting(db, "routing.min_confidence", 0)
        store_traces(db, (prepare_trace(Track(fixes), "ride", "", "bike") for fixes in points))
        pipeline.refresh_stages(db, ["traces", "routing"])
        yield db


def test_routing_findings_follows_public_traces_only(trace_db):
    names = "avoided", "ridden", "ridden_once", "untraced"
    avoided, ridden, ridden_once, untraced = (list_findings(trace_db, name)[0] for name in names)
    assert (avoided["evidence"]["detour_traces"], ridden["evidence"]["traces"]) == (3, 3)
    assert avoided["confidence"] < untraced["confidence"] < ridden["confidence"]
    assert "traces" not in ridden_once["evidence"]


def test_write_predictions_withdraws_missing_link_at_gap(trace_db):
    assert [row["state"] for row in trace_db.fetch_rows("osmq_data.findings", kind="missing_link")] == ["withdrawn"]


@pytest.fixture(scope="module")
def empty_db(database_factory):
    with database_factory() as db:
        yield db


@pytest.mark.parametrize("tags", [{"building": "yes"}, {"highway": "construction"}, ROAD | {"oneway": "yes"}])
def test_refresh_accepts_map_without_candidates(empty_db, tmp_path, tags):
    builder = MapBuilder()
    builder.add_way([(0, 0), (50, 0), (50, 50)], tags)
    builder.load(empty_db, tmp_path)
    pipeline.ensure_stage_current(empty_db, "routing")
    summary = pipeline.get_stage_summary(empty_db, "routing")
    assert summary == ["unconnected junctions: 0; islands: 0; one-way traps: 0"]
