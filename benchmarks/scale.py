"""Times the commands, stages, public views, SQL functions and HTTP routes on several sizes, beside peers.

Run it on an idle machine. The largest database has 15 GB, and is held twice.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import product
from pathlib import Path

import scale_commands
import scale_queries
import scale_routes
from common import create_argument_parser, create_temporary_database, run_osmq
from scale_inputs import SIZES, Inputs

from osmq import paths
from osmq.cli.output import print_table
from osmq.db.connection import connect_without_upgrade
from osmq.progress import log_message

# In this order: later parts use what "run" and "stages" have loaded.
PARTS = {
    "peer": scale_commands.time_peer,
    "run": scale_commands.time_run,
    "updating": scale_commands.time_updates,
    "geopackage": scale_commands.time_geopackage,
    "coincident": scale_commands.time_coincident_points,
    "stages": scale_commands.time_stages,
    "reading": scale_commands.time_read_commands,
    "views": scale_queries.time_views,
    "writing": scale_commands.time_write_commands,
    "evaluating": scale_commands.time_evaluations,
    "changing": scale_commands.time_invalidating_commands,
    "functions": scale_queries.time_functions,
    "routes": scale_routes.time_routes,
    "clients": scale_routes.time_concurrent_clients,
    "cluster": scale_commands.time_cluster,
    "admin": scale_commands.time_administration,
}
MAX_MEMORY_MB = 4_000
MAX_PEER_RATIOS = {"camden": 6, "sanaa": 6, "camden-12x": 2, "sanaa-12x": 2, "12x": 2, "120x": 1.5}
# Each city, with the maps that are about 12 times as large.
LARGER_SIZES = {"camden": ("camden-12x", "12x"), "sanaa": ("sanaa-12x",)}

# By part, name and size.
type Figures = dict[str, dict[str, dict[str, dict[str, float]]]]


def time_size(shared: Path, size: str, parts: list[str], keep: bool, measurements: Figures, file: Path | None) -> None:
    inputs = Inputs(shared, size)
    with ExitStack() as stack:
        url = _get_persistent_database_url(size) if keep else stack.enter_context(create_temporary_database())
        for part in filter(parts.__contains__, PARTS):
            for name, row in PARTS[part](url, inputs):
                log_message(f"{size}: {name.strip()}: {row['seconds']:.3f} s")
                measurements[part].setdefault(name, {})[size] = row
                if file:
                    file.write_text(json.dumps(measurements, indent=1))


def print_report(measurements: Figures) -> None:
    for part in filter(measurements.__contains__, PARTS):
        rows = []
        for name, by_size in measurements[part].items():
            row = {part: name} | {f"{size} s": by_size[size]["seconds"] for size in SIZES if size in by_size}
            for column in ("peak_mb", "database_mb", "cores", "in_server", "errors"):
                values = [by_size[size][column] for size in SIZES if column in by_size.get(size, ())]
                row |= {column: " / ".join(f"{round(value, 1):,}" for value in values)} if values else {}
            rows.append(row)
        print_table(rows)
        print()
    print_table(
        [
            {"target": target, "measured": value, "met": value <= maximum}
            for target, value, maximum in _compare_with_targets(measurements)
        ]
    )


def _compare_with_targets(measurements: Figures) -> Iterator[tuple[str, float, float]]:
    """Yield the description, value and maximum of each target that was measured."""
    seconds = {
        (name, size): row["seconds"]
        for by_name in measurements.values()
        for name, by_size in by_name.items()
        for size, row in by_size.items()
    }
    ratios = [(("run MAP", size), ("osm2pgsql --slim", size), ratio) for size, ratio in MAX_PEER_RATIOS.items()]
    ratios += [(("export .gpkg", size), ("ogr2ogr", size), 0.5) for size in SIZES]
    ratios += [(("20,000 POIs on one spot", "village"), ("2,000 POIs on one spot", "village"), 10)]
    for name, (city, larger_sizes) in product(("diff of 50 roads", "review and refresh"), LARGER_SIZES.items()):
        ratios += [
            ((name, city), ("run MAP", city), 0.1),
            *(((name, size), (name, city), 1.3) for size in larger_sizes),
        ]
    for numerator, denominator, maximum in ratios:
        if numerator in seconds and denominator in seconds:
            yield (
                f"{', '.join(numerator)} / {', '.join(denominator)}",
                seconds[numerator] / seconds[denominator],
                maximum,
            )
    for size, row in measurements["run"].get("run MAP", {}).items():
        yield f"run MAP, {size}, MB", row["peak_mb"], MAX_MEMORY_MB


def _get_persistent_database_url(size: str) -> str:
    with connect_without_upgrade(f"benchmark-{size}") as db:
        return db.url


def _warm_up_caches() -> None:
    """Starts the server and fills Numba's cache."""
    with create_temporary_database() as url:
        run_osmq(url, "run", paths.PACKAGE_DIRECTORY.parent / "examples")


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("--sizes", nargs="*", choices=SIZES, default=list(SIZES))
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument(
        "--keep", action="store_true", help="use and keep the databases benchmark-SIZE, for later parts"
    )
    parser.add_argument(
        "--json", type=Path, metavar="FILE", help="add the measurements to this file, and report all in it"
    )
    options = parser.parse_args()
    measurements: Figures = defaultdict(dict)
    if options.json and options.json.exists():
        measurements |= json.loads(options.json.read_text())
    if options.sizes and "run" in options.parts:
        _warm_up_caches()
    for size in options.sizes:
        time_size(options.shared, size, options.parts, options.keep, measurements, options.json)
    print_report(measurements)


if __name__ == "__main__":
    main()
