"""Compares the cost of a day's diff with a full run on tiled Albany, and its results with a fresh load."""

import tempfile
from collections import Counter
from datetime import datetime, timedelta
from pathlib import Path

import osmium
from common import create_argument_parser, create_temporary_database, create_tiled_extract, run_osmq
from diffs import cut_diff

from osmq.cli.output import print_table
from osmq.db import Database

HISTORY_NAME = "albany-2018.osh.pbf"
RESULT_VIEWS = ("roads", "buildings", "road_features", "road_predictions", "road_trust", "tag_suggestions")


def find_median_day(history: Path) -> datetime:
    """Return the day with the median edit count among the last 100 days with edits."""
    edit_counts = Counter(
        version.timestamp.replace(hour=0, minute=0, second=0) for version in osmium.FileProcessor(str(history))
    )
    return sorted(sorted(edit_counts)[-100:], key=edit_counts.__getitem__)[50]


def read_results(url: str) -> dict[str, set[str]]:
    with Database(url) as db:
        return {view: set(map(repr, db.fetch_rows(f"osmq.{view}"))) for view in RESULT_VIEWS}


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("--copies", type=int, default=10)
    parser.add_argument("--compare", action="store_true", help="also compare `refresh --full` with a fresh load")
    options = parser.parse_args()
    start = find_median_day(options.shared / "data" / "osm" / HISTORY_NAME)
    end = start + timedelta(days=1)
    history = create_tiled_extract(options.shared, HISTORY_NAME, options.copies)
    with tempfile.TemporaryDirectory() as directory, create_temporary_database() as url:
        diff = cut_diff(history, Path(directory, "day.osc.gz"), start, end)
        print(f"{start:%Y-%m-%d}: {sum(1 for _ in osmium.FileProcessor(str(diff)))} versions")
        costs = {
            "full run": run_osmq(url, "run", history, "--at", start.isoformat()),
            "the day's diff": run_osmq(url, "run", diff),
            "nothing new": run_osmq(url, "refresh"),
        }
        print_table([{"step": step, **cost.to_row()} for step, cost in costs.items()])
        full_cost, diff_cost, _ = costs.values()
        print(f"The diff costs {diff_cost.seconds / full_cost.seconds:.1%} of the full run.")
        with Database(url) as db:
            print_table(db.fetch_rows("osmq.runs"))
            # A diff without a server's state is dated by its last edit, and trust depends on the date.
            data_date = db.fetch_rows("osmq.coverage")[0]["data_date"]
        if options.compare:
            run_osmq(url, "refresh", "--full")
            updated_rows = read_results(url)
            with create_temporary_database() as fresh_url:
                run_osmq(fresh_url, "run", history, "--at", data_date.isoformat())
                rows = read_results(fresh_url).items()
                print_table(
                    [
                        {"view": view, "rows": len(fresh_rows), "different": len(fresh_rows ^ updated_rows[view])}
                        for view, fresh_rows in rows
                    ]
                )


if __name__ == "__main__":
    main()
