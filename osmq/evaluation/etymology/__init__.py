"""Measures osmq, the paper's method and PopRank against the loaded region's own tags."""

import numpy as np

from osmq.db import Columns, Database
from osmq.db.settings import get_setting
from osmq.db.tables import etymology as tables
from osmq.errors import OsmqError
from osmq.evaluation.etymology import paper
from osmq.evaluation.etymology.links import (
    GroundTruth,
    Links,
    Namesake,
    compute_link_metrics,
    label_candidates,
    select_links,
)
from osmq.evaluation.metrics import compute_reliability
from osmq.evaluation.report import Evaluation
from osmq.learn.boosting import compute_feature_importance
from osmq.learn.cross_validation import iter_folds
from osmq.learn.sampling import draw_stratified_sample
from osmq.stages.etymology import target_encoder
from osmq.stages.etymology.candidates import find_candidates
from osmq.stages.etymology.features import read_features
from osmq.stages.etymology.model import find_top_indices, load_pretrained_model, predict_link_probabilities
from osmq.stages.etymology.training import load_regional_model

# The size of the paper's training set.
_MAX_FOREST_TRAINING_STREETS = 4_799


def evaluate_stage(db: Database, tree_count: int = paper.TREE_COUNT) -> Evaluation:
    """`tree_count` is the size of the paper's random forest."""
    labeled_streets = db.fetch_rows("osmq_internal.street_ground_truth")
    if not labeled_streets:
        raise OsmqError("no street here has name:etymology:wikidata, so there is nothing to score the links against.")
    ground_truth = {row["street_id"]: Namesake(row["qids"], row["is_loaded_person"]) for row in labeled_streets}

    candidates, paper_candidates = _read_features_without_tags(db, list(ground_truth)), paper.find_paper_candidates(db)
    probabilities = predict_link_probabilities(candidates, load_regional_model(db))
    threshold = get_setting(db, "etymology.min_probability")
    links_by_method = {
        "osmq": select_links(candidates, probabilities, threshold),
        "osmq, pretrained model alone": select_links(candidates, predict_link_probabilities(candidates), threshold),
        "paper": _cross_validate_paper_method(paper_candidates, ground_truth, tree_count),
        "baseline": paper.predict_pop_rank_links(paper_candidates),
    }

    evaluation, model = Evaluation("etymology"), load_pretrained_model()
    scores = [{"method": name, **compute_link_metrics(links, ground_truth)} for name, links in links_by_method.items()]
    evaluation.add_table("tags", "Links against the region's own tags, by folds of whole 1 km cells", scores)
    is_place = [row["is_place"] for row in labeled_streets if not row["is_loaded_person"]]
    counts = {
        "streets": len(db.read_columns(tables.streets, columns=["street_id"])["street_id"]),
        "with_answer": len(labeled_streets),
        "answer_is_loaded_person": len(labeled_streets) - len(is_place),
        "answer_is_place": is_place.count(True),
        "answer_unresolved": is_place.count(False),
    }
    evaluation.add_table("streets", "Streets", [counts])
    whole_name_probabilities = np.where(candidates["part_index"] == 0, probabilities, 0)
    if len(top_indices := find_top_indices(candidates["street_id"], whole_name_probabilities)):
        labels = label_candidates(candidates, ground_truth)[top_indices]
        evaluation.calibrations["links"] = compute_reliability(labels, whole_name_probabilities[top_indices])
    evaluation.importances["pretrained"] = compute_feature_importance(
        list(model.fold_models.boosters.values()), [*model.feature_names.tolist(), *target_encoder.FEATURE_NAMES]
    )
    evaluation.notes += [
        "Precision counts every link on a tagged street; a link to another id than the tagged one is an error, even if",
        "that id is unresolved. Recall counts the streets whose namesake is a loaded person. The baseline is PopRank.",
        "Only the tag name is read: name:etymology, name:etymology:wikipedia, wikidata and name:* are hidden.",
    ]
    if city_indices := sorted(set(model.find_city_indices(candidates).tolist()) - {-1}):
        names = ", ".join(model.city_names[city_indices])
        evaluation.notes.append(f"The pretrained model's data includes {names}; each is scored out of fold.")
    return evaluation


def _read_features_without_tags(db: Database, street_ids: list[int]) -> Columns:
    """Return the features that `street_ids` have from their name alone, as their other tags may give the answer."""
    streets = db.read_columns(tables.streets, street_ids, ["street_id", "name_tags"])
    if not len(ids_with_tags := streets["street_id"][streets["name_tags"].astype(bool)]):
        return read_features(db, street_ids)
    with db.acquire_write_lock(), db.connection.transaction(force_rollback=True):
        find_candidates(db, ids_with_tags, uses_name_tags=False)
        return read_features(db, street_ids)


def _cross_validate_paper_method(candidates: Columns, ground_truth: GroundTruth, tree_count: int) -> Links:
    street_ids = np.array(list(ground_truth))
    sampled_ids = street_ids[draw_stratified_sample(street_ids, _MAX_FOREST_TRAINING_STREETS)[0]]
    is_labeled, is_sampled = np.isin(candidates["street_id"], street_ids), np.isin(candidates["street_id"], sampled_ids)
    links: Links = {}
    for _, fold_mask in iter_folds(candidates["fold"]):
        training_mask, test_mask = is_sampled & ~fold_mask, is_labeled & fold_mask
        links |= paper.predict_forest_links(candidates, ground_truth, training_mask, test_mask, tree_count)
    return links
