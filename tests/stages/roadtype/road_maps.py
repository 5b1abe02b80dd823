"""A grid map with known class errors, and the fixtures that share its scored database."""

from types import SimpleNamespace

import pytest

from osmq import pipeline
from osmq.db.settings import change_setting
from tests.sample_maps import build_grid_map


def set_highway(grid_map, positions, highway):
    way_ids = [grid_map.way_at[position] for position in positions]
    for way_id in way_ids:
        grid_map.ways[way_id][1]["highway"] = highway
    return way_ids


def build_map_with_errors():
    grid_map = build_grid_map()
    [grid_map.wrong_way_id] = set_highway(grid_map, [("East", 6, 5)], "residential")
    [grid_map.edge_way_id] = set_highway(grid_map, [("East", 10, 0)], "residential")
    grid_map.wrong_street_ids = set_highway(grid_map, [("North", 5, step) for step in range(12)], "service")
    district = [(direction, line, step) for direction in ("East", "North") for line in (8, 9) for step in (8, 9)]
    grid_map.unknown_class_ids = set_highway(grid_map, district, "road")
    return grid_map


def fetch_by_way_id(db, view):
    return {row["way_id"]: row for row in db.fetch_rows(view)}


def fetch_finding(db, way_id):
    return next((row for row in db.fetch_rows("osmq.findings") if f"way/{way_id}" in row["members"]), None)


def review_finding(db, way_id, verdict):
    db.call_function("osmq.review", [fetch_finding(db, way_id)["finding_id"]], verdict)


def score_map(db, grid_map, directory):
    grid_map.load(db, directory)
    pipeline.ensure_stage_current(db, "roadtype")
    predictions, features = (fetch_by_way_id(db, view) for view in ("osmq.road_predictions", "osmq.road_features"))
    return SimpleNamespace(db=db, map=grid_map, predictions=predictions, features=features)


@pytest.fixture(scope="session")
def scored_region(database_factory, tmp_path_factory):
    with database_factory() as db:
        change_setting(db, "roadtype.max_share", 0.1)
        yield score_map(db, build_map_with_errors(), tmp_path_factory.mktemp("map"))


@pytest.fixture
def rollback_db(scored_region):
    with scored_region.db.connection.transaction(force_rollback=True):
        yield scored_region.db
