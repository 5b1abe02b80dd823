"""A synthetic map with one street per cause of an anomaly, and rides on it."""

import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import shapely

from osmq import pipeline
from osmq.ingest import traces
from tests.maps import MapBuilder
from tests.rides import MONDAY_8AM, build_track_points, format_gpx, sample_fixes

# The tags of each street's middle 200 m (None: it is missing), and the expected cause of an eastward trace.
STREETS = {
    "plain": ({}, "ok"),
    "one_way": ({"oneway": "-1"}, "one_way"),
    "contraflow": ({"oneway": "-1", "oneway:bicycle": "no"}, "ok"),
    "footway": ({"highway": "footway"}, "ok"),
    "roadworks": ({"construction": "minor"}, "ok"),
    "private": ({"access": "private"}, "no_access"),
    "gap": (None, "missing_segment"),
    "park": (None, "open_area"),
    "parallel": ({}, "competing_road"),
    "noisy": ({}, "gps"),
    "two_faults": ({"oneway": "-1"}, "one_way"),
}
NORTH = {name: 300 * row for row, name in enumerate(STREETS)}
MIDDLE = {name: 1000 + row for row, name in enumerate(STREETS)}
COPIES = {"plain": 3, "one_way": 3, "gap": 2}
# Commuters wait at signals, and then take 1,000 m of cycleway around 400 m of main road.
COMMUTE_NORTH = -1000
COMMUTE_IDS = {"lane": 2000, "main_road": 2001, "cycleway": 2002}
COMMUTE_WAITS_S = (0, 20, 40)


def build_map(is_fixed=False):
    builder = MapBuilder()
    for name, (tags, _) in STREETS.items():
        y = NORTH[name]
        if is_fixed or tags is not None:
            builder.add_way(
                [(500, y), (700, y)],
                {"highway": "residential", "name": name} | ({} if is_fixed else tags),
                MIDDLE[name],
            )
    for y in NORTH.values():
        builder.add_way([(-100, y), (0, y), (300, y), (500, y)], highway="residential")
        builder.add_way([(700, y), (800, y)], highway="residential")
        builder.add_way(
            [(800, y), (900, y)], highway="residential", bicycle="no" if y == NORTH["two_faults"] else "yes"
        )
        builder.add_way([(900, y), (1200, y), (1300, y)], highway="residential")
    for x in (0, 300, 900, 1200):
        builder.add_way([(x, y) for y in (-100, *NORTH.values(), 3100)], highway="residential")
    builder.add_box((450, NORTH["park"] - 80), (300, 160), leisure="park")
    y = NORTH["parallel"]
    builder.add_way([(500, y), (515, y + 6), (685, y + 6), (700, y)], highway="residential")
    _add_commute(builder)
    return builder


def _add_commute(builder):
    y = COMMUTE_NORTH
    lane_tags = {"highway": "primary", "name": "High Street", "cycleway:right": "lane"}
    builder.add_way([(-100, y), (200, y), (390, y), (400, y)], lane_tags, COMMUTE_IDS["lane"])
    builder.add_way([(400, y), (800, y)], {"highway": "primary"}, COMMUTE_IDS["main_road"])
    builder.add_way(
        [(400, y), (400, y - 300), (800, y - 300), (800, y)], {"highway": "cycleway"}, COMMUTE_IDS["cycleway"]
    )
    builder.add_way([(800, y), (900, y), (1300, y)], highway="primary")
    for x in (200, 400, 900):
        builder.add_way([(x, y), (x, y + 100)], highway="residential", name=f"Lane {x}")
    builder.add_way([(390, y - 10), (390, y), (390, y + 10)], highway="footway", footway="crossing")
    builder.add_node((400, y), highway="traffic_signals")


def write_rides(directory):
    rides = {}
    for name, y in NORTH.items():
        for copy in range(COPIES.get(name, 1)):
            fixes = sample_fixes([(20, y + 3 * (name == "parallel")), (1180, y + 3 * (name == "parallel"))], seed=copy)
            if name == "noisy":
                fixes[100:110] += np.random.default_rng(0).normal(0, 20, (10, 2))
            rides[f"{name}-{copy}"] = build_track_points(MapBuilder(), fixes, MONDAY_8AM + copy * 90_000)
    rides["leaving-0"] = build_track_points(MapBuilder(), sample_fixes([(300, 2000), (300, 4200)]))
    rides["from_home-0"] = build_track_points(MapBuilder(), sample_fixes([(1050, 2250), (900, 2250), (900, 1300)]))
    rides["untimed-0"] = build_track_points(MapBuilder(), sample_fixes([(0, 50), (0, 2450)]), np.nan)
    for copy, wait_s in enumerate(COMMUTE_WAITS_S):
        corners = [(0, 0), (400, 0), (400, -300), (800, -300), (800, 0), (1200, 0)]
        fixes = sample_fixes([(x, COMMUTE_NORTH + y) for x, y in corners], seed=copy)
        points = build_track_points(MapBuilder(), fixes, MONDAY_8AM + copy * 90_000)
        points[76:, 2] += wait_s  # 20 m before the signals
        rides[f"commute-{copy}"] = points
    directory.mkdir(exist_ok=True)
    for name, points in rides.items():
        (directory / f"{name}.gpx").write_text(format_gpx(points, "cycling"))
    return directory


def refresh_traces(db):
    [state] = pipeline.refresh_stages(db, ["traces"])
    assert state.status == "done", state.message
    return db


def load_sample_rides(db):
    with tempfile.TemporaryDirectory() as directory:
        build_map().load(db, Path(directory))
        traces.load_files(db, [write_rides(Path(directory, "rides"))])
    refresh_traces(db)


def fetch_causes(db, trace):
    return [row["cause"] for row in sorted(db.fetch_rows("osmq.trace_slices", trace=trace), key=lambda row: row["seq"])]


def fetch_findings(db, **filters):
    return sorted(db.fetch_rows("osmq.findings", stage="traces", **filters), key=lambda row: -row["confidence"])


def to_local_meters(geom):
    return (shapely.get_coordinates(shapely.from_wkb(geom)) - MapBuilder().origin) / np.subtract(
        MapBuilder().to_degrees((1, 1)), MapBuilder().origin
    )


@contextmanager
def use_analyst_role(db):
    with db.transaction():
        db.call_function(
            "pg_catalog.set_config", "role", db.call_function("osmq_internal.get_role_name", "analyst"), True
        )
        yield
