"""Summarizes the outcomes of one or more backtests, per kind and for the ranking."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from osmq.db import Row
from osmq.evaluation.findings.outcomes import Backtest
from osmq.evaluation.report import Evaluation

_TOP_COUNTS = (25, 50, 200)
_PRIORITY_EDGES = (1.0, 0.5, 0.3, 0.2, 0.1, 0.0)
_CONFIDENCE_EDGES = (1.0, 0.9, 0.7, 0.5, 0.3, 0.0)
_NOTES = [
    "A unit is a street, or else one tagged object. It is corrected if a main tag changed or lost its value.",
    "A hit is a unit in which a flagged object was corrected; for a geometry finding, one whose fault is gone.",
    "Recall is the fraction of the corrected units that were hit. Most errors are never corrected, so a hit rate is a "
    "lower bound on precision.",
    "Addressed: the questioned key changed, the missing one was added, or the fault is gone. Same value: the fraction "
    "of the addressed proposals for which mappers chose the proposed value.",
    "Decided: mappers later edited the object. Agreed: the fraction of those in which they made the proposed change.",
]


def summarize_backtests(backtests: Sequence[Backtest]) -> Evaluation:
    """Pool `backtests`, which cover different regions or periods."""
    outcomes = [
        outcome | {"backtest": index, "rank": rank}
        for index, backtest in enumerate(backtests)
        for rank, outcome in enumerate(backtest.outcomes)
    ]
    corrected_count = sum(backtest.corrected_count for backtest in backtests)
    base_rate = corrected_count / sum(backtest.unit_count for backtest in backtests)

    def summarize_group(rows: list[Row]) -> dict[str, Any]:
        return _summarize_outcomes(rows, base_rate, corrected_count)

    kinds = sorted({row["kind"] for row in outcomes})
    groups = {kind: [row for row in outcomes if row["kind"] == kind] for kind in kinds}
    totals = {"tag findings": [row for row in outcomes if not row["is_geometric"]], "all": outcomes}
    evaluation = Evaluation("findings", notes=list(_NOTES))
    kind_rows = [{"kind": kind, **summarize_group(rows)} for kind, rows in (groups | totals).items()]
    evaluation.add_table("kinds", f"Findings against {corrected_count:,} units that mappers corrected later", kind_rows)
    top_rows = [{"first": k, **summarize_group([row for row in outcomes if row["rank"] < k])} for k in _TOP_COUNTS]
    evaluation.add_table("ranking", "The first findings by priority", top_rows)
    bands = _split_into_bands(outcomes, "priority", _PRIORITY_EDGES)
    evaluation.add_table("bands", "By priority", [{"priority": name, **summarize_group(rows)} for name, rows in bands])
    calibration_rows = [
        {"kind": kind, "confidence": name, **_summarize_decisions(rows)}
        for kind, kind_outcomes in groups.items()
        for name, rows in _split_into_bands(kind_outcomes, "confidence", _CONFIDENCE_EDGES)
    ]
    evaluation.add_table("calibration", "Confidence against mappers' decisions", calibration_rows)
    return evaluation


def _summarize_outcomes(rows: list[Row], base_rate: float, corrected_count: int) -> dict[str, Any]:
    units = {(row["backtest"], unit) for row in rows for unit in row["units"]}
    hits = {(row["backtest"], unit) for row in rows for unit in _get_hit_units(row)}
    corrected_units = {(row["backtest"], unit) for row in rows for unit in row["corrected_units"]}
    addressed_proposals = [row for row in rows if row["is_addressed"] and row["has_edits"]]
    return {
        "findings": len(rows),
        "units": len(units),
        "hits": len(hits),
        "hit_rate": _divide(len(hits), len(units)),
        "base_rate": base_rate,
        "recall": _divide(len(corrected_units), corrected_count),
        "addressed": _divide(sum(row["is_addressed"] for row in rows), len(rows)),
        "same_value": _divide(sum(row["is_agreed"] for row in addressed_proposals), len(addressed_proposals)),
    }


def _summarize_decisions(rows: list[Row]) -> dict[str, Any]:
    decided_rows = [row for row in rows if row["is_decided"]]
    return {
        "findings": len(rows),
        "decided": len(decided_rows),
        "mean_confidence": _divide(sum(row["confidence"] for row in decided_rows), len(decided_rows)),
        "agreed": _divide(sum(row["is_agreed"] for row in decided_rows), len(decided_rows)),
    }


def _get_hit_units(row: Row) -> list[str]:
    if row["is_geometric"]:
        return row["units"] if row["is_addressed"] else []
    return row["corrected_units"]


def _split_into_bands(rows: list[Row], column: str, edges: Sequence[float]) -> list[tuple[str, list[Row]]]:
    """Return the name and rows of each non-empty band between the descending `edges`, which includes its lower one."""
    bands = [
        (f"{lower:g} to {upper:g}", [row for row in rows if lower <= min(row[column], 0.999) < upper])
        for upper, lower in pairwise(edges)
    ]
    return [(name, band_rows) for name, band_rows in bands if band_rows]


def _divide(numerator: float, denominator: float) -> float | None:
    return numerator / denominator if denominator else None
