"""Measures osmq, the paper's method and PopRank by leave-one-city-out cross-validation."""

import csv
import gzip
from collections import Counter
from typing import Any

import numpy as np
from common import create_argument_parser
from etymology_cities import CityDataset, get_city_indices, load_city_dataset, parse_qids, read_tsv

from osmq.cli.output import print_table
from osmq.db import Columns
from osmq.db.settings import get_setting
from osmq.evaluation.etymology import paper
from osmq.evaluation.etymology.links import Links, compute_link_metrics, select_links
from osmq.learn.boosting import predict_booster
from osmq.learn.cross_validation import iter_folds, predict_out_of_fold
from osmq.stages.etymology import model
from osmq.stages.etymology.target_encoder import TargetEncoder, encode_city_bitsets

# The features, hyperparameters and threshold were tuned on these.
DEVELOPMENT_CITIES = (
    "berlin", "freiburg-im-breisgau", "zurich", "vienna", "paris", "groningen", "warsaw", "bratislava", "copenhagen",
    "bilbao",
)  # fmt: skip
THRESHOLDS = (0, 0.2, 0.3, 0.5, 0.65, 0.8, 0.85, 0.9)
PAPER_BREMEN_COUNTS = {"streets": 6_733, "with candidates": 2_504, "candidates": 47_659, "links": 896}

type TableRows = list[dict[str, Any]]


def cross_validate_model(dataset: CityDataset, candidates: Columns) -> np.ndarray:
    """Return each candidate's probability, from a booster and a target encoding that exclude its city."""
    training_data, city_indices = dataset.select_training_data(candidates), get_city_indices(candidates)
    encoder = TargetEncoder.fit(*training_data)
    features = model.build_encoded_matrix(candidates, encoder, encode_city_bitsets(city_indices))

    def predict_city(city_index: int, test_mask: np.ndarray) -> np.ndarray:
        booster = model.fit_booster_without_cities(*training_data, encoder, np.array([city_index]))
        return predict_booster(booster, features[test_mask])

    probabilities = model.cap_toponymic_names(candidates, predict_out_of_fold(city_indices, predict_city))
    return model.normalize_probabilities(candidates, probabilities)


def cross_validate_paper_method(dataset: CityDataset, candidates: Columns, tree_count: int) -> Links:
    links: Links = {}
    for _, test_mask in iter_folds(get_city_indices(candidates)):
        links |= paper.predict_forest_links(candidates, dataset.street_ground_truth, ~test_mask, test_mask, tree_count)
    return links


def tabulate_metrics(dataset: CityDataset, links_by_method: dict[str, Links]) -> TableRows:
    """Return precision and recall per method: one row per city, then one per group of cities."""
    scores = {}
    for city in dataset.scored_cities:
        results = [compute_link_metrics(links, dataset.select_ground_truth(city)) for links in links_by_method.values()]
        scores[city] = np.array([[metrics["precision"] or 0, metrics["recall"]] for metrics in results])
    for group, group_cities in dataset.city_groups.items():
        for subset, cities in (
            ("all", group_cities),
            ("not used in development", [city for city in group_cities if city not in DEVELOPMENT_CITIES]),
            ("with geometry", list(filter(dataset.has_geometry, group_cities))),
        ):
            scores[f"mean of {len(cities)} {group}, {subset}"] = np.mean([scores[city] for city in cities], axis=0)
    return [
        {"precision / recall": name}
        | {m: f"{p:.3f} / {r:.3f}" for m, (p, r) in zip(links_by_method, pairs, strict=True)}
        for name, pairs in scores.items()
    ]


def select_loaded_namesakes(dataset: CityDataset, links: Links) -> Links:
    """Return the links of the names whose namesake is in the person file."""
    loaded_keys = {key for key, namesake in dataset.name_ground_truth.items() if namesake.is_loaded_person}
    return {key: link for key, link in links.items() if key in loaded_keys}


def tabulate_group_links(dataset: CityDataset, links: Links) -> TableRows:
    """Count the links to several persons by their label."""
    outcomes = Counter[str]()
    for key, link in links.items():
        if len(link.qids) > 1:
            if not (namesake := dataset.name_ground_truth.get(key)):
                outcomes["unlabeled"] += 1
            elif not namesake.qids:
                outcomes["no person"] += 1
            else:
                outcomes["correct" if set(link.qids) <= set(namesake.qids) else "wrong"] += 1
    return [{"links to several persons": outcomes.total(), **outcomes}]


def tabulate_hard_names(dataset: CityDataset, links_by_method: dict[str, Links]) -> TableRows:
    rows = []
    for case in read_tsv(dataset.directory / "hard-names.tsv"):
        expected_qids = set(parse_qids(case["qid"]) if case["truth"] == "person" else [])
        rows.append({"name": case["name"]})
        for method, links in links_by_method.items():
            link = links.get((case["city"], case["name"]))
            is_correct = set(link.qids) <= expected_qids if link else not expected_qids
            rows[-1][method] = "correct" if is_correct else "wrong" if link else "no link"
    totals = {method: f"{sum(row[method] == 'correct' for row in rows)} of {len(rows)}" for method in links_by_method}
    return [*rows, {"name": "correct", **totals}]


def tabulate_bremen(dataset: CityDataset, results_by_method: dict[str, tuple[Columns, Links]]) -> TableRows:
    """Reproduce the paper's Table 2, and count the links that agree with those of the paper's own model."""
    with gzip.open(dataset.directory / "paper-links-bremen.csv.gz", "rt", encoding="utf-8") as file:
        published_qids = {("bremen", row["street"]): int(row["candidate"][1:]) for row in csv.DictReader(file)}
    street_ids = [street_id for street_id, (city, _) in dataset.name_keys.items() if city == "bremen"]
    rows: TableRows = [{"method": "as published", **PAPER_BREMEN_COUNTS}]
    for method, (candidates, all_links) in results_by_method.items():
        candidate_street_ids = candidates["street_id"][np.isin(candidates["street_id"], street_ids)]
        links = {street_id: all_links[street_id] for street_id in street_ids if street_id in all_links}
        named_links = dataset.group_links_by_name(links)
        agreements = [
            published_qids[key] in named_links[key].qids for key in named_links.keys() & published_qids.keys()
        ]
        counts = len(street_ids), len(set(candidate_street_ids)), len(candidate_street_ids), len(links)
        rows.append({"method": method, **dict(zip(PAPER_BREMEN_COUNTS, counts, strict=True))})
        rows[-1]["same person as published"] = f"{sum(agreements)} of {len(agreements)}"
    return rows


def print_results(dataset: CityDataset, tree_count: int) -> None:
    candidates, paper_candidates = dataset.read_candidates(), paper.find_paper_candidates(dataset.db)
    probabilities = cross_validate_model(dataset, candidates)
    threshold = get_setting(dataset.db, "etymology.min_probability")
    links = {
        "osmq": select_links(candidates, probabilities, threshold),
        "osmq, pretrained": select_links(candidates, model.predict_link_probabilities(candidates), threshold),
        "paper": cross_validate_paper_method(dataset, paper_candidates, tree_count),
        "PopRank": paper.predict_pop_rank_links(paper_candidates),
    }
    links_by_method = {method: dataset.group_links_by_name(links[method]) for method in links}
    links_by_threshold = {
        f"osmq at {value}": dataset.group_links_by_name(select_links(candidates, probabilities, value))
        for value in THRESHOLDS
    }
    loaded_links = {
        f"{name}, namesake loaded": select_loaded_namesakes(dataset, links_by_threshold[name])
        for name in ("osmq at 0.2", "osmq at 0.65")
    }
    for rows in (
        tabulate_metrics(dataset, links_by_method),
        tabulate_metrics(dataset, links_by_threshold)[len(dataset.scored_cities) :],
        tabulate_metrics(dataset, loaded_links)[len(dataset.scored_cities) :],
        tabulate_group_links(dataset, links_by_method["osmq"]),
        tabulate_hard_names(dataset, links_by_method),
        tabulate_bremen(dataset, {"paper": (paper_candidates, links["paper"]), "osmq": (candidates, links["osmq"])}),
    ):
        print_table(rows)
        print()


if __name__ == "__main__":
    parser = create_argument_parser(__doc__)
    parser.add_argument("--trees", type=int, default=paper.TREE_COUNT, help="the size of the paper's forest")
    options = parser.parse_args()
    with load_city_dataset(options.shared) as city_dataset:
        print_results(city_dataset, options.trees)
