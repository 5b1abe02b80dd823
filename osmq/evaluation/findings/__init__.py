"""The backtest: compares the open findings with what mappers changed by the date of a later map."""

from pathlib import Path

from osmq.db import Database
from osmq.db.connection import create_scratch_database
from osmq.errors import OsmqError
from osmq.evaluation.findings.outcomes import compare_with_later_map
from osmq.evaluation.findings.summary import summarize_backtests
from osmq.evaluation.report import Evaluation
from osmq.ingest.osm.load import load_map


def evaluate_stage(db: Database, later: Path) -> Evaluation:
    """Backtest the findings in `db` against the map in the file `later`."""
    if not (coverage := db.fetch_row("osmq.coverage")):
        raise OsmqError("there is no map to evaluate. Load the earlier one first: osmq run REGION.osm.pbf")
    with create_scratch_database(db) as later_db:
        load_map(later_db, [later])
        earlier_date, later_date = coverage["data_date"], later_db.fetch_rows("osmq.coverage")[0]["data_date"]
        if earlier_date and later_date and later_date <= earlier_date:
            raise OsmqError(
                f"{later.name} has data of {later_date:%Y-%m-%d}, and the loaded map of {earlier_date:%Y-%m-%d}. "
                "Load the earlier map, and give the later one to --later."
            )
        backtest = compare_with_later_map(db, later_db)
    if not backtest.unit_count:
        raise OsmqError(f"{later.name} has no tagged object of the loaded map. Give a later map of the same region.")
    return summarize_backtests([backtest])
