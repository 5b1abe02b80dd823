"""Backtests the findings on every dated pair, each with pretrained models that never saw its place.

Run the *_model.py and *_confidence.py scripts first: they write those models.
"""

import os
import sys
from contextlib import ExitStack
from pathlib import Path

from common import create_argument_parser, run_osmq
from pairs import HELD_OUT_DIRECTORY, PAIRS, Pair

from osmq.cli.evaluate import print_report
from osmq.cli.output import print_table
from osmq.db import Database, connect
from osmq.db.connection import connect_to_embedded_server, create_scratch_database
from osmq.evaluation.findings.outcomes import Backtest, compare_with_later_map
from osmq.evaluation.findings.summary import summarize_backtests
from osmq.ingest.osm.load import load_map

# The stages that report findings from a map alone.
STAGE_NAMES = ("roadtype", "tags", "consistency", "routing")
TOP_COUNT = 50


def open_database(stack: ExitStack, persistent_name: str | None) -> Database:
    if persistent_name:
        return stack.enter_context(connect(persistent_name))
    return stack.enter_context(create_scratch_database(stack.enter_context(connect_to_embedded_server())))


def run_backtest(data_directory: Path, pair: Pair, stage_names: list[str], keep: bool) -> Backtest:
    model_directory = HELD_OUT_DIRECTORY / pair.place
    if missing_names := [name for name in stage_names if not (model_directory / name).is_dir()]:
        sys.exit(f"{model_directory} has no model of {', '.join(missing_names)}. Run that stage's build script.")
    os.environ["OSMQ_PRETRAINED_DIR"] = str(model_directory)
    with ExitStack() as stack:
        db, later_db = (open_database(stack, f"backtest-{pair.name}-{index}" * keep) for index in (1, 2))
        for target_db, path in zip((db, later_db), pair.get_paths(data_directory), strict=True):
            load_map(target_db, [path])
        # A new process, which caches no model of the previous pair.
        run_osmq(db.url, "refresh", *stage_names)
        return compare_with_later_map(db, later_db)


def summarize_pair(pair: Pair, backtest: Backtest) -> dict[str, object]:
    """Return the totals of the tag findings, and the hits among the first ones about existing values."""
    [totals] = [row for row in summarize_backtests([backtest]).to_dict()["kinds"] if row["kind"] == "tag findings"]
    first_rows = [row for row in backtest.outcomes if row["has_current_value"]][:TOP_COUNT]
    return {
        "pair": pair.name,
        "corrected": backtest.corrected_count,
        **{name: totals[name] for name in ("units", "hits", "hit_rate", "base_rate", "recall")},
        f"hits_in_first_{TOP_COUNT}": sum(bool(row["corrected_units"]) for row in first_rows),
    }


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("--stages", nargs="+", default=list(STAGE_NAMES))
    parser.add_argument("--keep", action="store_true", help="reuse and keep the databases backtest-PAIR-1 and -2")
    options = parser.parse_args()
    backtests = [run_backtest(options.shared / "data", pair, options.stages, options.keep) for pair in PAIRS]
    print_table(list(map(summarize_pair, PAIRS, backtests, strict=True)))
    print()
    print_report(summarize_backtests(backtests))


if __name__ == "__main__":
    main()
