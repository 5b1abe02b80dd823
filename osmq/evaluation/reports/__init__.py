"""Compares the credibility model with the paper's filter and the majority class, on the same labels."""

import numpy as np

from osmq.db import Database
from osmq.db.tables.reports import report_texts
from osmq.evaluation.report import Evaluation
from osmq.evaluation.reports import experiments
from osmq.stages.reports import deployments
from osmq.stages.reports.model import FOLD_COUNT
from osmq.stages.reports.prior import load_pretrained_model

_MIN_SHARED_TEXT_COUNT = 3


def evaluate_stage(db: Database, draws: int = 10) -> Evaluation:
    """Evaluate each deployment that has enough labels. `draws` is the number of random samples per experiment."""
    evaluation, prior = Evaluation("reports"), load_pretrained_model()
    titles = {
        "folds": "Five-fold cross-validation",
        "no_labels": "The prior alone",
        "few_labels": f"The paper's four tests: few verdicts drawn at random, the mean of {draws} draws",
        "asking": "Accuracy by the number of verdicts, requested in osmq's order or at random",
    }
    tables: dict[str, list[experiments.Row]] = {name: [] for name in titles}
    for name in deployments.list_deployments(db):
        sample = deployments.read_reports(db, deployments.read_labeled_ids(db, name))
        indices = experiments.select_examples(sample)
        labels = sample["label"][indices]
        if min((labels == 1).sum(), (labels == 0).sum()) < FOLD_COUNT:
            evaluation.notes.append(f"{name} needs {FOLD_COUNT} verdicts of each kind to be evaluated: see osmq label.")
            continue
        text_hashes = db.read_columns(report_texts, deployments.read_report_ids(db, name), ["text_hash"])["text_hash"]
        is_training_event = np.isin(prior.event_text_hashes, text_hashes).sum(axis=1) >= _MIN_SHARED_TEXT_COUNT
        for event in prior.event_names[is_training_event]:
            evaluation.notes.append(
                f"{name} overlaps {event}, on which the prior was trained: osmq's figures are too high."
            )
        features = deployments.load_feature_builder(db, name).build_features(sample, prior)
        dataset = experiments.Dataset(db, sample, features)
        fold_rows, evaluation.calibrations[name] = experiments.run_cross_validation(dataset, indices)
        results = {
            "no_labels": [experiments.evaluate_prior(dataset, indices)],
            "folds": fold_rows,
            "few_labels": experiments.evaluate_few_labels(dataset, indices, draws),
            "asking": experiments.summarize_curves(experiments.compute_learning_curves(dataset, indices, draws)),
        }
        for table, rows in results.items():
            tables[table] += [{"deployment": name, **row} for row in rows]
    for table, title in titles.items():
        evaluation.add_table(table, title, tables[table])
    evaluation.notes.append(
        "Near-duplicates count once. paper is forced training, paper_unforced is not; baseline is the majority class."
    )
    return evaluation
