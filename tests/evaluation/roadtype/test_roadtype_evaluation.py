import json

import numpy as np

from osmq.evaluation.roadtype import comparison
from osmq.evaluation.roadtype.error_injection import inject_street_errors, inject_way_errors
from osmq.stages.roadtype.dataset import read_dataset
from tests.sample_maps import build_grid_map


def test_inject_way_errors_moves_two_percent_one_step(scored_region):
    dataset = read_dataset(scored_region.db)
    steps = inject_way_errors(dataset, 0) - dataset.tagged_classes
    assert (np.count_nonzero(steps), np.abs(steps).max()) == (8, 1)


def test_inject_street_errors_moves_whole_streets(scored_region):
    dataset = read_dataset(scored_region.db)
    is_error = inject_street_errors(dataset, 0) != dataset.tagged_classes
    assert is_error.any()
    assert is_error.tolist() == np.isin(dataset.street_ids, dataset.street_ids[is_error]).tolist()


def test_method_comparison_limits_large_region(scored_region, monkeypatch):
    monkeypatch.setattr(comparison, "_MAX_REGION_ROADS", 300)
    monkeypatch.setattr(comparison, "_SUBREGION_ROADS", 250)
    assert len(comparison.MethodComparison(scored_region.db).dataset.way_ids) == 250


def test_evaluate_stage_compares_methods(scored_region, cli, tmp_path, monkeypatch):
    monkeypatch.setattr("osmq.evaluation.roadtype.PAPER_FOLD_COUNT", 2)
    later_path = build_grid_map().write(tmp_path / "later.osm.pbf")

    result = cli(scored_region.db, "evaluate", "roadtype", "--json", "--later", later_path, "--plots", tmp_path)

    report = json.loads(result.out)
    accuracy = {row["method"]: row["accuracy"] for row in report["cells"]}
    assert accuracy["osmq"] > 0.9 > accuracy["baseline"]
    assert set(accuracy) == {row["method"] for row in report["random"]} == {"osmq", "paper", "baseline"}
    assert report["reclassified"][0]["top_2_percent"] > 0.8
    assert len(list(tmp_path.glob("roadtype-*.png"))) == 5
