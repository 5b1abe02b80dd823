"""Selects links from scored candidates, and measures them against the ground truth."""

from collections.abc import Collection, Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np

from osmq.db import Columns
from osmq.stages.etymology.links import select_namesakes
from osmq.stages.etymology.model import find_top_indices


class Namesake(NamedTuple):
    qids: Collection[int]
    # Whether any of `qids` is a loaded person. Otherwise the correct output is no link.
    is_loaded_person: bool


class Link(NamedTuple):
    qids: tuple[int, ...]
    probability: float


# Both are keyed by street id, or by any other identifier of a street.
type GroundTruth = Mapping[Any, Namesake]
type Links = dict[Hashable, Link]


def select_links(candidates: Columns, probabilities: np.ndarray, threshold: float) -> Links:
    """Return the links that the stage accepts."""
    return {
        street_id: Link(tuple(candidates["qid"][rows].tolist()), probability)
        for street_id, (rows, probability) in select_namesakes(candidates, probabilities, threshold).items()
        if probability >= threshold
    }


def select_top_links(candidates: Columns, probabilities: np.ndarray, threshold: float) -> Links:
    """Link each street to its most probable candidate alone, as the paper does."""
    indices = find_top_indices(candidates["street_id"], probabilities)
    indices = indices[probabilities[indices] >= threshold]
    links = map(Link, zip(candidates["qid"][indices].tolist()), probabilities[indices].tolist(), strict=True)
    return dict(zip(candidates["street_id"][indices].tolist(), links, strict=True))


def label_candidates(candidates: Columns, ground_truth: GroundTruth) -> np.ndarray:
    pairs = zip(candidates["street_id"].tolist(), candidates["qid"].tolist(), strict=True)
    return np.array([street in ground_truth and qid in ground_truth[street].qids for street, qid in pairs], bool)


def compute_link_metrics(links: Links, ground_truth: GroundTruth) -> dict[str, Any]:
    """Precision counts the links on streets in `ground_truth`; recall, the streets whose namesake is loaded.

    A link to several persons is correct only if each of them is.
    """
    is_correct = [set(link.qids) <= set(ground_truth[key].qids) for key, link in links.items() if key in ground_truth]
    link_count, correct_count = len(is_correct), sum(is_correct)
    positive_count = sum(namesake.is_loaded_person for namesake in ground_truth.values())
    return {
        "precision": correct_count / link_count if link_count else None,
        "recall": correct_count / positive_count if positive_count else None,
        "f1": 2 * correct_count / (link_count + positive_count) if positive_count else None,
        "links": link_count,
        "right": correct_count,
    }
