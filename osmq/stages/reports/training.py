"""Fits one model per deployment, because labels from one crisis do not transfer to another."""

from sqlalchemy import delete, update

from osmq.db import Database
from osmq.db.tables import reports as tables
from osmq.errors import InsufficientDataError
from osmq.learn import store
from osmq.learn.sampling import draw_stratified_sample
from osmq.stages.reports import deployments
from osmq.stages.reports.feature_builder import FeatureBuilder
from osmq.stages.reports.model import CredibilityModel
from osmq.stages.reports.prior import load_pretrained_model


def train_model(db: Database) -> None:
    """Fit the statistics of the deployments that are new or have grown, and the models whose labels have changed."""
    if not (states := db.execute_script("reports/list_training_states")):
        raise InsufficientDataError("needs crowd reports, and all have been removed: osmq run REPORTS.csv")
    for state in states:
        name = state["deployment"]
        details = deployments.fetch_model_details(db, deployments.get_statistics_name(name))
        is_stale = not details or state["report_count"] > details["reports"] * (
            1 + deployments.MAX_INCREMENTAL_FRACTION
        )
        if is_stale:
            _fit_statistics(db, name)
        if is_stale or state["has_new_labels"]:
            _fit_credibility_model(db, name)


def _fit_statistics(db: Database, deployment: str) -> None:
    report_ids = deployments.read_report_ids(db, deployment)
    sample_ids = report_ids[draw_stratified_sample(report_ids, deployments.MAX_SAMPLE_SIZE)[0]]
    builder = FeatureBuilder.fit(deployments.read_reports(db, sample_ids), load_pretrained_model())
    details = {"reports": len(report_ids), "sampled": len(sample_ids)}
    store.save_model(db, "reports", deployments.get_statistics_name(deployment), vars(builder), details)
    # write_predictions scores every report of a deployment that has no totals.
    for table in (tables.report_scores, tables.report_totals):
        db.execute(delete(table).filter_by(deployment=deployment))


def _fit_credibility_model(db: Database, deployment: str) -> None:
    store.delete_model(db, "reports", deployment)
    if len(labeled_ids := deployments.read_labeled_ids(db, deployment)):
        sample = deployments.read_reports(db, labeled_ids)
        features = deployments.load_feature_builder(db, deployment).build_features(sample, load_pretrained_model())
        model = CredibilityModel.fit(features, sample["label"], sample["fold"])
        details = {"verdicts": len(sample["label"]), "credible": int(sample["label"].sum())}
        store.save_model(db, "reports", deployment, vars(model), details)
    next_version = tables.report_deployments.c.model_version + 1
    db.execute(update(tables.report_deployments).filter_by(deployment=deployment).values(model_version=next_version))
