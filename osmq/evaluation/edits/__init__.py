"""Evaluates the pretrained edit model on the region's history: real reverts, and injected harmful edits."""

from osmq.db import Database
from osmq.db.settings import get_setting
from osmq.evaluation.edits.dataset import build_dataset
from osmq.evaluation.edits.metrics import compute_baseline_scores, summarize_scores
from osmq.evaluation.report import Evaluation
from osmq.stages.edits.scoring import load_pretrained_model


def evaluate_stage(db: Database) -> Evaluation:
    dataset = build_dataset(db)
    scores, threshold = load_pretrained_model().predict_proba(dataset), get_setting(db, "edits.min_probability")
    evaluation = Evaluation("edits")
    rows = [
        {"method": "osmq"} | summarize_scores(dataset, scores, threshold),
        {"method": "baseline"} | summarize_scores(dataset, compute_baseline_scores(dataset), 1),
    ]
    evaluation.add_table("methods", "The last four years of edits", rows)
    evaluation.notes += [
        "injected_flagged is on simulated edits. The other columns are on real ones.",
        "The model was trained on Albany, Andorra, Cyberjaya, Equatorial Guinea and the Maldives, so these figures "
        "are no test for those regions.",
    ]
    return evaluation
