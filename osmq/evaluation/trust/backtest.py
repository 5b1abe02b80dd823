"""Scores the roads as of two years before the history ends, against the corrections made by its end."""

from typing import Any

import numpy as np

from osmq.db import Columns, Database
from osmq.errors import OsmqError
from osmq.evaluation import metrics
from osmq.stages.trust.features import add_class_suspicions, get_history_end, read_tag_examples
from osmq.stages.trust.model import HORIZON, RiskModel, reduce_any_per_road


class Backtest:
    def __init__(self, db: Database) -> None:
        if not (history_end := get_history_end(db)):
            raise OsmqError(db.execute_script("trust/summary")[1]["line"])
        self.start, self.end = history_end - HORIZON, history_end
        self._calibration_tags = read_tag_examples(db, self.start - HORIZON, self.start)
        self._tags = tags = read_tag_examples(db, self.start, self.end)
        self.is_corrected = reduce_any_per_road(tags, tags["corrected"])
        self._is_reclassified = reduce_any_per_road(tags, tags["corrected"] & (tags["key"] == "highway"))
        way_ids = np.unique(tags["way_id"])
        self._paper_scores = db.read_columns("osmq_internal.compute_paper_trust", way_ids, arguments=[self.start])

    def add_class_suspicions(self, start_db: Database) -> None:
        """Use the road-type scores in `start_db`, which holds the map as of the start."""
        self._tags = add_class_suspicions(start_db, self._tags)

    def predict_risks(self, model: RiskModel) -> Columns:
        """Calibrate `model` on the two years before the start, and apply it."""
        return model.calibrate(self._calibration_tags)[0].predict_risks(self._tags)

    def compare_methods(self, risks: Columns) -> list[dict[str, Any]]:
        return [
            self._score_method("osmq", risks["correction_risk"], risks["highway_risk"])
            | {"mean_risk": float(risks["correction_risk"].mean())},
            self._score_method("paper", -self._paper_scores["trust"]),
            self._score_method("paper, reputation", -self._paper_scores["reputation"]),
            self._score_method("baseline", self._paper_scores["tags"]),
        ]

    def _score_method(
        self, method: str, scores: np.ndarray, highway_scores: np.ndarray | None = None
    ) -> dict[str, Any]:
        row = {"method": method, "roads": len(scores), "corrected": int(self.is_corrected.sum())}
        if np.isnan(scores).all():
            return row | dict.fromkeys(("auc", "auc_highway", "corrected_in_top_tenth"))
        scores = np.where(np.isnan(scores), np.nanmedian(scores), scores)
        highway_scores = scores if highway_scores is None else highway_scores
        return row | {
            "auc": metrics.compute_auc(self.is_corrected, scores),
            "auc_highway": metrics.compute_auc(self._is_reclassified, highway_scores),
            "corrected_in_top_tenth": metrics.compute_precision_at_k(self.is_corrected, scores, len(scores) // 10),
        }
