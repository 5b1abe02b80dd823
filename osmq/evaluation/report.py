"""The result of an evaluation: tables to print, notes on their interpretation, and data to plot."""

from dataclasses import dataclass, field
from typing import Any


@dataclass
class ResultTable:
    """Rows with the same keys. Rows that compare methods have a "method": osmq, paper, baseline or a variant."""

    name: str
    title: str
    rows: list[dict[str, Any]]


@dataclass
class Evaluation:
    stage: str
    tables: list[ResultTable] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # By plot name, the results of compute_confusion_matrix, compute_feature_importance and compute_reliability.
    confusions: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    importances: dict[str, dict[str, float]] = field(default_factory=dict)
    calibrations: dict[str, list[dict[str, float]]] = field(default_factory=dict)

    def add_table(self, name: str, title: str, rows: list[dict[str, Any]]) -> None:
        self.tables.append(ResultTable(name, title, rows))

    def to_dict(self) -> dict[str, Any]:
        plots = {"confusions": self.confusions, "importances": self.importances, "calibrations": self.calibrations}
        return {"stage": self.stage, **{table.name: table.rows for table in self.tables}, **plots, "notes": self.notes}
