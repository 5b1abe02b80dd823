"""Measures the stages: metrics, plots, and one package per stage with the paper's baseline and simulations."""

from importlib import import_module
from typing import Any

from osmq.db import Database
from osmq.evaluation.report import Evaluation


def run_evaluation(db: Database, stage_name: str, **options: Any) -> Evaluation:
    """Call `evaluate_stage(db, **options)` of the package osmq.evaluation.STAGE."""
    return import_module(f"{__name__}.{stage_name}").evaluate_stage(db, **options)
