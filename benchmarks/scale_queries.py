"""Times every public view and function, with default session settings, as psql has. A timeout is inf."""

import math
import time
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from psycopg.errors import QueryCanceled
from psycopg.sql import SQL, Composable, Identifier, Placeholder
from scale_inputs import Inputs

from osmq.db import Database

type Timings = Iterator[tuple[str, dict[str, float]]]
type Position = tuple[float, float]

_SAMPLE_ROW_COUNT = 200
_DEFAULT_SESSION = "RESET ALL; SET statement_timeout = '60s'"
_ROAD_POSITIONS_QUERY = """SELECT st_x(osmq.anchor(geom)) AS lon, st_y(osmq.anchor(geom)) AS lat
    FROM (SELECT geom FROM osmq.roads ORDER BY hashint8(way_id) LIMIT %s) AS sample"""
_VIEWS_QUERY = """SELECT relname AS view, attname AS key,
        EXISTS (SELECT FROM pg_attribute AS g WHERE g.attrelid = v.oid AND g.attname = 'geom') AS has_geometry
    FROM pg_class AS v JOIN pg_attribute ON attrelid = v.oid AND attnum = 1
    WHERE relnamespace = 'osmq'::regnamespace ORDER BY 1"""
_FUNCTIONS_QUERY = """SELECT proname AS name, proargnames[1:pronargs] AS arguments FROM pg_proc
    WHERE pronamespace = 'osmq'::regnamespace AND prorettype <> 'trigger'::regtype ORDER BY 1"""
# A column for each name that an argument of a small function has.
_CREATE_SAMPLE = f"""CREATE TEMPORARY TABLE sample AS
    SELECT tags, highway, geom, osmq.anchor(geom) AS place, st_x(osmq.anchor(geom)) AS lon, st_ymin(geom) AS lat,
        st_ymin(geom) AS latitude, 50::float8 AS metres, osmq.cell_of(geom) AS cell_id, 'bike' AS mode, TRUE AS forward,
        coalesce(name, 'High Street') AS name, coalesce(name, 'High Street') AS lemmas, way_id::text AS identity,
        'way' AS osm_type, way_id AS osm_id, (SELECT node_ids[1] FROM osmq_data.ways WHERE way_id = r.way_id) AS id,
        '30 mph' AS value, 'tags.min_confidence' AS setting_name, '{{1,2,3}}'::bigint[] AS street_chain,
        '{{2,3}}'::bigint[] AS place_chain, FALSE AS left_hand_traffic, t.trace, t.route
    FROM (SELECT *, row_number() OVER () AS n FROM osmq.roads LIMIT {_SAMPLE_ROW_COUNT}) AS r
    JOIN (
        SELECT s.geom AS trace, m.geom AS route, row_number() OVER () AS n
        FROM osmq.trace_slices AS s JOIN osmq.trace_matches AS m USING (slice_id)
        WHERE m.geom IS NOT NULL LIMIT {_SAMPLE_ROW_COUNT}
    ) AS t USING (n)"""
_SAMPLE_REPORT_IDS = "array(SELECT report_id FROM osmq_data.reports LIMIT 200)"
_MEASURES = ", ".join(
    f"array(SELECT {name} FROM osmq_data.trace_matches)" for name in ("slice_id", "li", "ade", "alignment", "dtw", "fd")
)
# Those that work on the whole database are called once.
_WHOLE_DATABASE_ARGUMENTS = {
    **dict.fromkeys(("contributor_reputation_at", "grid_activity_at", "road_trust_at"), "now()"),
    "error_indicators": _MEASURES,
    "naive_bayes": f"{_SAMPLE_REPORT_IDS}, {_SAMPLE_REPORT_IDS}, TRUE",
    "review": "array(SELECT finding_id FROM osmq.findings LIMIT 1), 'open'",
    "review_with_value": "'{}', 'service'",
    "search_reports": "'{bridge,landslide}'",
    "way_usage_during": "hours => '{7,8,9}'",
}


def sample_road_positions(db: Database, count: int) -> list[Position]:
    return [(row["lon"], row["lat"]) for row in db.connection.execute(_ROAD_POSITIONS_QUERY, [count])]


def get_tile_coordinates(zoom: int, position: Position) -> tuple[int, int, int]:
    x, y = (position[0] + 180) / 360, (1 - math.asinh(math.tan(math.radians(position[1]))) / math.pi) / 2
    return zoom, int(x * 2**zoom), int(y * 2**zoom)


def time_views(url: str, _: Inputs) -> Timings:
    """All rows with all columns, one row by its key, and the rows in a box 200 m wide."""
    with Database(url) as db:
        boxes = [(lon - 0.001, lat - 0.001, lon + 0.001, lat + 0.001) for lon, lat in sample_road_positions(db, 3)]
        db.connection.execute(_DEFAULT_SESSION)
        for view in db.connection.execute(_VIEWS_QUERY).fetchall():
            key = [view["key"], "osm_id"] if view["key"] == "osm_type" else [view["key"]]
            names = {"view": Identifier("osmq", view["view"]), "key": SQL(", ").join(map(Identifier, key))}
            full_scan = SQL("SELECT sum(pg_column_size(v.*)) FROM {view} AS v").format(**names)
            yield f"{view['view']}, all", _measure_median_time(db, full_scan, [()])
            if keys := db.connection.execute(SQL("SELECT {key} FROM {view} LIMIT 3").format(**names)).fetchall():
                placeholders = SQL(", ").join([Placeholder()] * len(key))
                by_key = SQL("SELECT * FROM {view} WHERE ({key}) = ({})").format(placeholders, **names)
                yield f"{view['view']}, by key", _measure_median_time(db, by_key, [tuple(row.values()) for row in keys])
            if keys and view["has_geometry"]:
                by_box = SQL("SELECT * FROM {view} WHERE geom && st_makeenvelope(%s, %s, %s, %s, 4326)").format(**names)
                yield f"{view['view']}, by box", _measure_median_time(db, by_box, boxes)


def time_functions(url: str, _: Inputs) -> Timings:
    """Small ones on 200 rows, and those that make tiles at zoom 14."""
    with Database(url) as db:
        tiles = [get_tile_coordinates(14, position) for position in sample_road_positions(db, 3)]
        db.connection.execute(_DEFAULT_SESSION)
        db.connection.execute(_CREATE_SAMPLE)
        for function in db.connection.execute(_FUNCTIONS_QUERY).fetchall():
            name, arguments, source, values = function["name"], ", ".join(function["arguments"]), "FROM sample", [()]
            if name.endswith("_tile"):
                arguments, source, values = "%s, %s, %s", "", tiles
            elif name in _WHOLE_DATABASE_ARGUMENTS:
                arguments, source = _WHOLE_DATABASE_ARGUMENTS[name], ""
            query = (
                f"SELECT count(result::text) FROM (SELECT osmq.{name}({arguments}) {source} OFFSET 0) AS calls (result)"
            )
            yield name, _measure_median_time(db, SQL(query), values)


def _measure_median_time(db: Database, query: Composable, values: Sequence[Sequence[Any]]) -> dict[str, float]:
    times = []
    for value in values:
        started = time.perf_counter()
        try:
            db.connection.execute(query, value or None, prepare=False).fetchall()
        except QueryCanceled:
            return {"seconds": math.inf}
        times.append(time.perf_counter() - started)
    return {"seconds": float(np.median(times))}
