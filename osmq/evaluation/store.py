"""Evaluates a stage and stores the result for the overview page. The web server runs this module as a subprocess."""

import os
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

import orjson
from sqlalchemy import JSON, Text, cast, insert

from osmq import pipeline
from osmq.db import Database, connect
from osmq.db.tables.publish import evaluations
from osmq.errors import OsmqError
from osmq.evaluation import run_evaluation
from osmq.evaluation.plots import draw_plots
from osmq.evaluation.report import Evaluation


def evaluate_and_store(db: Database, stage: str) -> None:
    pipeline.ensure_stage_current(db, stage)
    [revision_row] = db.fetch_rows("osmq.revisions", input=f"{stage}.results")
    try:
        evaluation = run_evaluation(db, stage)
    except OsmqError as error:
        evaluation = Evaluation(stage, notes=[f"It cannot be measured here: {error}"])
    png_by_name = _render_plots(evaluation)
    statement = insert(evaluations).values(
        stage=stage,
        results_revision=revision_row["revision"],
        report=cast(cast(_serialize_report(evaluation), Text), JSON),
        plot_names=list(png_by_name),
        plots=list(png_by_name.values()),
    )
    with db.transaction():
        db.delete_rows(evaluations, [stage])
        db.execute(statement)


def _render_plots(evaluation: Evaluation) -> dict[str, bytes]:
    with tempfile.TemporaryDirectory() as output_directory:
        paths = draw_plots(evaluation, Path(output_directory))
        return {path.stem.removeprefix(f"{evaluation.stage}-"): path.read_bytes() for path in paths}


def _serialize_report(evaluation: Evaluation) -> str:
    """Return the tables and notes as JSON. orjson writes NaN, which JSON lacks, as null."""
    report = {"tables": [asdict(table) for table in evaluation.tables], "notes": evaluation.notes}
    return orjson.dumps(report, default=float, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS).decode()


if __name__ == "__main__":
    try:
        with connect(os.environ["OSMQ_DB"]) as stage_db:
            evaluate_and_store(stage_db, sys.argv[1])
    except OsmqError as error:
        sys.exit(f"error: {error}")
