"""Assigns reports to incidents, in batches that follow each other in time."""

import numpy as np

from osmq.db import Columns, Database, batches
from osmq.db.tables import reports as tables
from osmq.learn.sampling import mix_hash
from osmq.stages.reports import deployments
from osmq.stages.reports.clustering import cluster_reports

BATCH_SIZE = 20_000
_INPUT_VIEW = "osmq_internal.report_incident_inputs"


def assign_incidents(db: Database, report_ids: np.ndarray) -> None:
    """Insert the incidents of `report_ids`, which are of one deployment and in time order. Others keep theirs."""
    for ids in batches.split_keys(report_ids, BATCH_SIZE):
        new_reports = db.read_columns(_INPUT_VIEW, ids)
        context = _read_context(db, new_reports)
        reports = {name: np.concatenate([context[name], values]) for name, values in new_reports.items()}
        first_ids, origin_ids = (values[-len(ids) :] for values in cluster_reports(reports))
        columns = {
            "report_id": new_reports["report_id"],
            # 52 bits, as in osmq.stable_id, are exact in JSON.
            "incident_id": (mix_hash(first_ids.view(np.uint64)) >> np.uint64(12)).view(np.int64),
            "first_report_id": first_ids,
            "origin_id": origin_ids,
        }
        db.copy_rows(tables.report_incidents, columns)


def _read_context(db: Database, new_reports: Columns) -> Columns:
    """Return the stored reports whose incidents `new_reports` can join, with the first report of each incident."""
    contemporary_ids = deployments.select_ids(db, "list_contemporary_reports", new_reports["report_id"])
    candidate_ids = np.setdiff1d(np.union1d(contemporary_ids, new_reports["original_id"]), new_reports["report_id"])
    stored = db.read_columns(tables.report_incidents, candidate_ids)
    context_ids = np.union1d(stored["report_id"], stored["first_report_id"])
    return db.read_columns(_INPUT_VIEW, np.setdiff1d(context_ids, new_reports["report_id"]))
