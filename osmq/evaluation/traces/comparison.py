"""Compares osmq's causes with the paper's classifiers and the Error Indicator, on the same slices."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from osmq.db import Columns
from osmq.evaluation import metrics
from osmq.evaluation.report import Evaluation
from osmq.evaluation.traces import paper
from osmq.evaluation.traces.paper import MEASURES, VariantGrid
from osmq.evaluation.traces.scenario_runner import LabeledSlice
from osmq.stages.traces.causes import CAUSES
from osmq.stages.traces.model import CauseModel, assign_causes

SURROUNDING_COLUMNS = ("open_share", "outside_m", "is_non_highway")


@dataclass(frozen=True)
class EvaluationSample:
    """Labelled slices. Those without `is_scored` only add training rows for the paper's classifiers."""

    true_causes: list[list[str]]
    groups: np.ndarray
    is_scored: np.ndarray
    predictions: Columns
    measures: np.ndarray  # of the strict match
    error_indicator: np.ndarray

    @classmethod
    def from_slices(cls, slices: list[LabeledSlice], is_scored: np.ndarray | None = None) -> EvaluationSample:
        return cls(
            [labeled_slice.label.causes for labeled_slice in slices],
            np.array([labeled_slice.group for labeled_slice in slices]),
            np.ones(len(slices), bool) if is_scored is None else is_scored,
            predict_pretrained(slices),
            np.array(
                [[labeled_slice.results["baseline"][name] for name in MEASURES] for labeled_slice in slices], float
            ),
            np.array([labeled_slice.results["baseline"]["error_indicator"] for labeled_slice in slices], float),
        )


def predict_pretrained(slices: list[LabeledSlice]) -> Columns:
    """Predict with the pretrained model. Scenario maps have only highways, and no boundary."""
    features = np.stack([labeled_slice.results["features"] for labeled_slice in slices])
    probabilities = CauseModel.load_pretrained().predict_proba(features)
    return assign_causes(probabilities, dict.fromkeys(SURROUNDING_COLUMNS, np.zeros(len(slices))))


def add_comparison_tables(
    evaluation: Evaluation, name: str, title: str, sample: EvaluationSample, grid: VariantGrid | None, search: int
) -> None:
    true_causes = np.array([row[0] if row else "ok" for row in sample.true_causes])
    is_anomalous, is_scored = true_causes != "ok", sample.is_scored
    # As in the paper, causes are scored on the slices that have at most one.
    has_single_cause = np.array([len(row) <= 1 for row in sample.true_causes])
    is_cause_scored = has_single_cause & is_scored

    def compute_anomaly_metrics(flags: np.ndarray) -> dict[str, Any]:
        clean_flags = flags[is_scored & ~is_anomalous]
        return metrics.compute_binary_metrics(is_anomalous[is_scored], flags[is_scored]) | {
            "clean_flagged": float(clean_flags.mean()) if len(clean_flags) else None
        }

    def compute_cause_metrics(causes: np.ndarray) -> dict[str, float]:
        scores = metrics.compute_classification_metrics(true_causes[is_cause_scored], causes[is_cause_scored])
        return {"accuracy": scores["accuracy"], "macro_f1": scores["macro_f1"]}

    def predict_anomalies(variant: paper.Variant) -> np.ndarray:
        return variant.cross_validate(sample.measures, is_anomalous, sample.groups, search)

    def predict_causes(variant: paper.Variant) -> np.ndarray:
        causes = true_causes.copy()
        causes[has_single_cause] = variant.cross_validate(
            sample.measures[has_single_cause], true_causes[has_single_cause], sample.groups[has_single_cause], search
        )
        return causes

    flags = {
        "osmq": sample.predictions["cause"] != "ok",
        "paper": predict_anomalies(paper.BEST_FOR_ANOMALIES),
        "error_indicator": ~(sample.error_indicator <= paper.ERROR_INDICATOR_THRESHOLD),
        "baseline": np.ones(len(true_causes), bool),
    }
    kinds, counts = np.unique(true_causes[is_cause_scored], return_counts=True)
    causes = {
        "osmq": sample.predictions["cause"].astype(str),
        "paper": predict_causes(paper.BEST_FOR_CAUSES),
        "baseline": np.full(len(true_causes), kinds[counts.argmax()]),
    }
    rows = [{"method": method, **compute_anomaly_metrics(values)} for method, values in flags.items()]
    evaluation.add_table(f"{name}_anomalies", f"Anomalous or not: {is_scored.sum():,} slices, {title}", rows)
    rows = [{"method": method, **compute_cause_metrics(values)} for method, values in causes.items()]
    evaluation.add_table(f"{name}_causes", f"The cause: {is_cause_scored.sum():,} slices with at most one", rows)
    rows = [
        {"cause": str(kind), "slices": int(count)}
        | {f"{method}_named": float(np.mean(causes[method][class_mask] == kind)) for method in ("osmq", "paper")}
        | {
            f"{method}_flagged": float(np.mean(flags[method][class_mask]))
            for method in ("osmq", "paper", "error_indicator")
        }
        for kind, count in zip(kinds, counts, strict=True)
        for class_mask in [is_cause_scored & (true_causes == kind)]
    ]
    evaluation.add_table(f"{name}_recall", "Recall per cause: classified correctly, and flagged as anomalous", rows)
    evaluation.confusions[name] = metrics.compute_confusion_matrix(
        true_causes[is_cause_scored], causes["osmq"][is_cause_scored], list(CAUSES)
    )
    evaluation.calibrations[name] = metrics.compute_reliability(
        is_anomalous[is_scored], sample.predictions["anomaly_probability"][is_scored]
    )

    if grid:
        rows = [asdict(variant) | compute_anomaly_metrics(predict_anomalies(variant)) for variant in grid.for_anomalies]
        evaluation.add_table(
            f"{name}_anomaly_grid", "The paper's grid: anomalous or not", sorted(rows, key=lambda row: -row["accuracy"])
        )
        rows = [asdict(variant) | compute_cause_metrics(predict_causes(variant)) for variant in grid.for_causes]
        evaluation.add_table(
            f"{name}_cause_grid", "The paper's grid: the cause", sorted(rows, key=lambda row: -row["accuracy"])
        )
