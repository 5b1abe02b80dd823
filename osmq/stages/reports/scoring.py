"""Writes each report's probability, reasons and rank for active learning."""

from dataclasses import dataclass

import numpy as np
from sqlalchemy import delete

from osmq.db import Columns, Database, Keys, batches
from osmq.db.tables import reports as tables
from osmq.learn import store
from osmq.stages.reports import deployments, model
from osmq.stages.reports.feature_builder import FeatureBuilder
from osmq.stages.reports.features import update_edited_features
from osmq.stages.reports.prior import load_pretrained_model

# A new model rescores at most this many reports, so that the cost of a label does not grow with the deployment.
MAX_RESCORED_COUNT = 5_000
_MAX_ASK_RANK = 5_000
# With fewer labels of either class, labels affect the ranking, but no report is classified.
_MIN_LABELS_PER_CLASS = 2
_UNKNOWN_LANGUAGE_REASON = "The model knows too few of its words to judge it. Have someone read it."
_PREDICTION_TYPE = "osmq_internal.report_predictions"


def write_predictions(db: Database, keys: Keys = None) -> None:
    """Score the reports with the ids `keys`, or else those that are new, changed or outdated."""
    for name in deployments.list_deployments(db):
        is_scored = db.fetch_row(tables.report_totals, deployment=name) is not None
        if keys is not None:
            columns = db.read_columns(tables.report_scores, keys, ["report_id", "deployment"])
            report_ids = columns["report_id"][(columns["deployment"] == name) & is_scored]
        elif is_scored:
            report_ids = deployments.select_ids(db, "list_outdated_reports", name, MAX_RESCORED_COUNT)
        else:
            report_ids = deployments.read_report_ids(db, name)
        if len(report_ids):
            _score_reports(db, name, report_ids)
            if not is_scored:
                db.analyze_table(tables.report_scores)
            _update_ask_ranks(db, name, report_ids)
    db.execute(delete(tables.report_changes).filter_by(is_claimed=True))


def apply_edits(db: Database, since_edit_count: int) -> None:
    if report_ids := update_edited_features(db, since_edit_count):
        write_predictions(db, report_ids)


def delete_results(db: Database) -> None:
    for table in (tables.report_scores, tables.report_totals):
        db.delete_rows(table)


def _score_reports(db: Database, deployment: str, report_ids: np.ndarray) -> None:
    # Workers cannot read this transaction's features, so each batch carries them.
    inputs = (deployments.read_inputs(db, ids) for ids in batches.split_keys(report_ids, deployments.BATCH_SIZE))
    with batches.run_staged_batches(db, "reports: scoring", _load_scorer(db, deployment), inputs, [_PREDICTION_TYPE]):
        db.execute_script("reports/store_scores", deployment=deployment)


def _update_ask_ranks(db: Database, deployment: str, scored_ids: np.ndarray) -> None:
    # Ids are hashes, so the lowest are a random sample.
    ids = np.union1d(scored_ids[: deployments.MAX_SAMPLE_SIZE], deployments.read_labeled_ids(db, deployment))
    pool = db.read_columns("osmq_internal.list_ask_candidates", arguments=[deployment, ids])
    order = model.rank_by_uncertainty(pool["probability"], pool["label"], pool["report_id"], pool["similar_group"])
    db.execute_script("reports/store_ask_ranks", deployment=deployment, ids=pool["report_id"][order[:_MAX_ASK_RANK]])


@dataclass
class _BatchScorer:
    builder: FeatureBuilder
    credibility_model: model.CredibilityModel | None
    basis: str

    def __call__(self, db: Database, writer: batches.StagingWriter, batch: Columns) -> None:
        reports, prior = deployments.add_text_columns(db, batch), load_pretrained_model()
        if self.credibility_model:
            features = self.builder.build_features(reports, prior)
            model_indices = model.select_models(reports["label"], reports["fold"])
            probabilities = self.credibility_model.predict_proba(features, model_indices)
            reasons = self.credibility_model.explain_predictions(features, model_indices)
            is_in_vocabulary = self.credibility_model.is_in_vocabulary(features.prior_scores)
        else:
            prior_scores = self.builder.compute_prior_scores(reports, prior)
            probabilities = model.compute_prior_probabilities(prior_scores)
            reasons = model.format_effects(prior_scores.effects, prior_scores.effect_names)
            is_in_vocabulary = prior_scores.is_in_vocabulary
        predictions = {
            "report_id": reports["report_id"],
            "probability": probabilities,
            "basis": np.where(is_in_vocabulary, self.basis, "unknown_language"),
            "reasons": np.where(is_in_vocabulary, np.array(reasons, dtype=object), _UNKNOWN_LANGUAGE_REASON),
        }
        writer.copy_rows(_PREDICTION_TYPE, predictions)


def _load_scorer(db: Database, deployment: str) -> _BatchScorer:
    builder = deployments.load_feature_builder(db, deployment)
    if not (details := deployments.fetch_model_details(db, deployment)):
        return _BatchScorer(builder, None, "prior")
    has_both_classes = min(details["credible"], details["verdicts"] - details["credible"]) >= _MIN_LABELS_PER_CLASS
    credibility_model = model.CredibilityModel(**store.require_model(db, "reports", deployment))
    return _BatchScorer(builder, credibility_model, "verdicts" if has_both_classes else "few_verdicts")
