"""Tests osmq.evaluation.tags. The module is here because it shares this directory's trained database."""

import json

import numpy as np
import pytest
from scipy import sparse

from osmq.evaluation.tags import paper


def test_evaluate_stage_compares_all_methods(trained_db, cli):
    result = json.loads(cli(trained_db, "evaluate", "tags", "--ablation", "--json").out)

    precision, ablation = ({row["method"]: row["p_at_1"] for row in result[name]} for name in ("overall", "ablation"))
    # Only neighbors distinguish houses from apartments, and crossings from trees.
    assert precision["osmq"] > 0.9 > 0.75 > precision["paper"] > precision["baseline"]
    assert min(precision["paper_knn_cosine"], precision["paper_knn_euclidean"]) > precision["baseline"]
    assert len({row["objects"] for row in result["overall"]}) == 1
    assert {row["geometry"] for row in result["by_geometry"]} == {"Point", "LineString", "Rectangle"}
    assert len(ablation) == 7
    assert ablation["geometry and text"] == precision["paper"] > ablation["simple geometry"]


@pytest.mark.parametrize(("metric", "expected"), [("cosine", [5, 3, 2.64]), ("euclidean", [5, 2, 3 - 18**0.5 / 5])])
def test_compute_similarities_adds_size_ratios(metric, expected):
    queries, items = sparse.csr_array([[4.0, 3, 0]]), sparse.csr_array([[4.0, 3, 0], [8, 6, 0], [4, 0, 3]])

    assert paper.compute_similarities(queries, items, metric)[0] == pytest.approx(expected)


@pytest.mark.parametrize("merge_duplicates", [True, False])
def test_svm_ranker_finds_majority_label(merge_duplicates):
    rng = np.random.default_rng(0)
    classes = rng.integers(0, 4, 600)
    features = sparse.csr_array(np.eye(4)[classes])
    labels = np.where(rng.random(600) < 0.6, classes, rng.integers(0, 4, 600)).astype(str).astype(object)

    ranking = paper.SvmRanker(features, labels, 0.3, merge_duplicates).rank_categories(features, 1)

    assert ranking.tolist() == classes.astype(str)[:, None].tolist()
