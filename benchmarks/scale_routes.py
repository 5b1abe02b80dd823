"""Times the web server's routes, and counts the errors that 20 clients get during a refresh."""

import random
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import requests
from common import run_in_background
from scale_inputs import Inputs, write_drawing
from scale_queries import Position, Timings, get_tile_coordinates, sample_road_positions

from osmq.db import Database

_ZOOMS = range(17)
_CLIENT_COUNT = 20
_STATIC_PATHS = (
    *("", "healthz", "static/main.js", "api/openapi.json", "api/region", "api/overview", "api/reviews", "api/job"),
    *("api/findings", "api/findings?kind=road_class", "api/findings?status=dismissed", "api/findings/count"),
    *("api/labels/traces", "api/labels/reports"),
)


def time_routes(url: str, _: Inputs) -> Timings:
    """The 95th percentile, after a first call. The server keeps no tile, so each is computed anew."""
    with (
        Database(url) as db,
        _run_web_server(url) as (base_url, token),
        _create_session(token) as session,
        tempfile.TemporaryDirectory() as directory,
    ):

        def time_requests(paths: Sequence[str], bodies: Sequence[Any] = ()) -> dict[str, float]:
            times = []
            for index in (0, *range(len(paths))):
                started = time.perf_counter()
                method, body = ("POST", bodies[index]) if bodies else ("GET", None)
                session.request(method, base_url + paths[index], json=body).raise_for_status()
                times.append(time.perf_counter() - started)
            return {"seconds": float(np.percentile(times[1:], 95))}

        positions, finding_ids = sample_road_positions(db, 20), _read_first_keys(db, "osmq.findings", "finding_id")
        for path in _STATIC_PATHS:
            yield f"GET /{path}", time_requests([path] * 3)
        yield "GET /api/findings?bbox=", time_requests([_format_bbox_path(position) for position in positions])
        yield "GET /api/findings/ID", time_requests([f"api/findings/{key}" for key in finding_ids])
        for stage, table, key in (("traces", "trace_slices", "slice_id"), ("reports", "reports", "report_id")):
            paths = [f"api/labels/{stage}/{key}" for key in _read_first_keys(db, f"osmq_data.{table}", key)]
            yield f"GET /api/labels/{stage}/ID", time_requests(paths)
        for layer in _list_tile_layers(db):
            paths = [_format_tile_path(layer, zoom, position) for zoom in _ZOOMS for position in positions[:4]]
            yield f"GET /tiles/{layer}, zooms 0-16", time_requests(paths)
        drawings = [write_drawing(Path(directory, "new.geojson"), *position) for position in positions]
        yield "POST /api/recommend", time_requests(["api/recommend"] * len(drawings), drawings)
        reviews = [{"finding_ids": [key], "verdict": "open"} for key in finding_ids]
        yield "POST /api/reviews", time_requests(["api/reviews"] * len(reviews), reviews)
        labels = [{"labels": {str(key): "ok"}} for key in _read_first_keys(db, "osmq_data.trace_slices", "slice_id")]
        yield "POST /api/labels/traces", time_requests(["api/labels/traces"] * len(labels), labels)


def time_concurrent_clients(url: str, _: Inputs) -> Timings:
    def run_client(seed: int) -> list[bool]:
        choose, successes = random.Random(seed).choice, []
        with _create_session(token) as session:
            while refresh.poll() is None:
                position, review = choose(positions), {"finding_ids": [choose(finding_ids)], "verdict": "open"}
                paths = _format_tile_path(choose(layers), choose(_ZOOMS), position), _format_bbox_path(position)
                successes += [session.get(base_url + path).ok for path in paths]
                successes.append(session.post(base_url + "api/reviews", json=review).ok)
                time.sleep(1)
        return successes

    with Database(url) as db:
        positions = sample_road_positions(db, 20)
        layers = _list_tile_layers(db)
        finding_ids = _read_first_keys(db, "osmq.findings", "finding_id")
    started = time.perf_counter()
    with (
        _run_web_server(url) as (base_url, token),
        run_in_background(url, "refresh", "trust", "--full") as refresh,
        ThreadPoolExecutor(_CLIENT_COUNT) as threads,
    ):
        successes = [ok for client_results in threads.map(run_client, range(_CLIENT_COUNT)) for ok in client_results]
    errors = successes.count(False) + bool(refresh.returncode)
    yield f"refresh trust beside {_CLIENT_COUNT} clients", {"seconds": time.perf_counter() - started, "errors": errors}


@contextmanager
def _run_web_server(url: str) -> Iterator[tuple[str, str]]:
    """Yield the server's base URL and its token."""
    with run_in_background(url, "serve", "--port", "0") as server:
        base_url, _, token = server.stdout.readline().strip().partition("?token=")
        yield base_url, token


def _create_session(token: str) -> requests.Session:
    session = requests.Session()
    session.trust_env = False
    session.headers["Authorization"] = f"Bearer {token}"
    return session


def _read_first_keys(db: Database, source: str, key: str) -> list[int]:
    return db.read_columns(source, columns=[key])[key][:5].tolist()


def _list_tile_layers(db: Database) -> list[str]:
    return [row["layer"] for row in db.fetch_rows("osmq_internal.tile_layers")]


def _format_tile_path(layer: str, zoom: int, position: Position) -> str:
    return "tiles/{}/{}/{}/{}".format(layer, *get_tile_coordinates(zoom, position))


def _format_bbox_path(position: Position) -> str:
    return f"api/findings?bbox={position[0] - 0.02},{position[1] - 0.01},{position[0] + 0.02},{position[1] + 0.01}"
