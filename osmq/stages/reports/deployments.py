"""Reads reports by deployment. Only their ids are read for all; the other columns for a sample or a batch."""

import numpy as np

from osmq.db import Columns, Database
from osmq.db.tables import reports as tables
from osmq.learn import store
from osmq.stages.reports.feature_builder import FeatureBuilder

MAX_SAMPLE_SIZE = 20_000
BATCH_SIZE = 10_000
# If more than this fraction of the reports is new, statistics and groups are computed again from all.
MAX_INCREMENTAL_FRACTION = 0.25


def list_deployments(db: Database) -> list[str]:
    return sorted(row["deployment"] for row in db.fetch_rows(tables.report_deployments))


def select_ids(db: Database, function_name: str, *arguments: object) -> np.ndarray:
    """Return the sorted report ids from the function osmq_internal.`function_name`."""
    return db.read_columns(f"osmq_internal.{function_name}", arguments=arguments)["report_id"]


def read_report_ids(db: Database, deployment: str) -> np.ndarray:
    return select_ids(db, "list_newest_reports", deployment, None)


def read_labeled_ids(db: Database, deployment: str) -> np.ndarray:
    return select_ids(db, "list_labeled_reports", deployment, MAX_SAMPLE_SIZE)


def read_inputs(db: Database, report_ids: np.ndarray) -> Columns:
    return db.read_columns("osmq_internal.report_inputs", report_ids)


def add_text_columns(db: Database, reports: Columns) -> Columns:
    """Add the masked text. The model never reads unmasked text, so its reasons cannot quote a masked name."""
    return reports | db.read_columns(tables.reports, reports["report_id"], ["title", "description", "category"])


def read_reports(db: Database, report_ids: np.ndarray) -> Columns:
    """Return the rows of osmq_internal.report_inputs with their text."""
    return add_text_columns(db, read_inputs(db, report_ids))


def get_statistics_name(deployment: str) -> str:
    """Return the name of the deployment's FeatureBuilder in the model store. Its model has the deployment's name."""
    return f"{deployment}:statistics"


def fetch_model_details(db: Database, name: str) -> dict[str, int] | None:
    row = db.fetch_row("osmq.models", stage="reports", name=name)
    return row["details"] if row else None


def load_feature_builder(db: Database, deployment: str) -> FeatureBuilder:
    return FeatureBuilder(**store.require_model(db, "reports", get_statistics_name(deployment)))
