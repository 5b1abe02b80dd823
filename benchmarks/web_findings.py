"""Times the list, the search and the findings tiles with 100,000 synthetic findings, of which 2,000 are reviewed."""

import argparse
import random
import time

import numpy as np
import psutil
import requests
from common import create_temporary_database, run_in_background
from scale_queries import get_tile_coordinates

from osmq.db import Database, connect

# The findings are uniform in a box of about 30 by 45 km, and half of the names end in "Street".
_INSERT_FINDINGS = """
SELECT setseed(0);
INSERT INTO osmq_data.findings (
    finding_id, stage, kind, subject, members, osm_type, osm_id, name, tag_key, current_value, suggested_value,
    confidence, model_confidence, reason, evidence, geom, shape, edits)
SELECT id, 'roadtype', 'road_class', 'way/' || id, ARRAY['way/' || id], 'way', id,
    left(md5(id::text), 8) || CASE id % 2 WHEN 0 THEN ' Street' ELSE 'väg' END, 'highway', 'service', 'track',
    confidence, confidence, repeat('A fact. ', 20), '{"ways": 1}', geom, geom,
    osmq_internal.build_member_edits(ARRAY['way/' || id], 'highway', 'service', 'track')
FROM (
    SELECT id, random() AS confidence, st_point(10 + 0.4 * random(), 50 + 0.4 * random(), 4326) AS geom
    FROM generate_series(1, 100000) AS id
) AS synthetic;
SELECT osmq.review(array(SELECT generate_series(50, 100000, 50)::bigint), 'dismissed');
ANALYZE"""


def build_paths(request_count: int) -> dict[str, list[str]]:
    generator = random.Random(0)
    positions = [(generator.uniform(10, 10.4), generator.uniform(50, 50.4)) for _ in range(request_count)]
    tiles = [get_tile_coordinates(8 + index % 9, position) for index, position in enumerate(positions)]
    return {
        "list": ["api/findings"] * request_count,
        "list in view": [f"api/findings?bbox={lon},{lat},{lon + 0.04},{lat + 0.02}" for lon, lat in positions],
        "search, rare name": [f"api/findings?search=a{generator.randrange(16**4):04x}" for _ in positions],
        "search, common word": ["api/findings?search=street"] * request_count,
        "search, id": [f"api/findings?search=way/{generator.randrange(100_000)}" for _ in positions],
        "tiles, zooms 8-16": ["tiles/findings/{}/{}/{}".format(*tile) for tile in tiles],
    }


def get_backend_cpu_seconds(db: Database) -> float:
    rows = db.connection.execute("SELECT pid FROM pg_stat_activity WHERE datname = current_database()")
    return sum(sum(psutil.Process(row["pid"]).cpu_times()[:2]) for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=100, help="the number of requests per row")
    request_count = parser.parse_args().requests
    with create_temporary_database() as url, connect(url) as db, requests.Session() as session:
        db.connection.execute(_INSERT_FINDINGS)
        session.trust_env = False
        with run_in_background(url, "serve", "--port", "0") as server:
            base_url = server.stdout.readline().strip().partition("?")[0]
            for title, paths in build_paths(request_count).items():
                session.get(base_url + paths[0]).raise_for_status()
                durations, initial_cpu_seconds = [], get_backend_cpu_seconds(db)
                for path in paths:
                    start_time = time.perf_counter()
                    session.get(base_url + path).raise_for_status()
                    durations.append(time.perf_counter() - start_time)
                cpu_ms = 1000 * (get_backend_cpu_seconds(db) - initial_cpu_seconds) / len(paths)
                print(f"{title}: p95 {1000 * np.percentile(durations, 95):.0f} ms, mean database CPU {cpu_ms:.0f} ms")


if __name__ == "__main__":
    main()
