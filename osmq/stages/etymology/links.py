"""Selects each street's persons from its scored candidates."""

from itertools import combinations
from math import prod
from typing import NamedTuple

import numpy as np

from osmq.stages.etymology.model import find_top_indices
from osmq.stages.etymology.target_encoder import Candidates

_MAX_SIBLING_AGE_DIFFERENCE = 20
# Siblings' birthplaces are compared by their distances from the street.
_MAX_SIBLING_DISTANCE_KM = 150
_FULL_NAME_SCORE = 3


class Selection(NamedTuple):
    # One row of the candidates per person, in the order of the street's name.
    row_indices: list[int]
    probability: float


def select_namesakes(candidates: Candidates, probabilities: np.ndarray, threshold: float) -> dict[int, Selection]:
    """Return each street's most probable persons, even if their probability is below `threshold`.

    `candidates` are ordered by street. `threshold` decides which parts of a name with several persons are included.
    """
    street_ids, is_part = candidates["street_id"], candidates["part_index"] > 0
    # One part of a name with several persons stands for the street only if it is a full name.
    scores = np.where(is_part & (candidates["first_word_match"] != _FULL_NAME_SCORE), 0, probabilities)
    selections = {
        int(street_ids[index]): Selection([index], float(scores[index]))
        for index in find_top_indices(street_ids, scores).tolist()
    }
    for street_id in np.unique(street_ids[is_part]).tolist():
        rows = np.arange(*np.searchsorted(street_ids, [street_id, street_id + 1]))
        if any(_matches_whole_name(candidates, row) for row in rows.tolist()):
            continue
        part_rows = rows[is_part[rows]]
        if (candidates["part_count"][part_rows] == 1).all():
            group = _select_siblings(candidates, probabilities, part_rows)
        else:
            group = _select_parts(candidates, probabilities, part_rows, threshold)
        if group and group.probability >= min(threshold, selections[street_id].probability):
            selections[street_id] = group
    return selections


def _matches_whole_name(candidates: Candidates, row: int) -> bool:
    """Return whether one person has all words of the name, as José Ortega y Gasset does."""
    is_full_name = candidates["first_word_match"][row] == _FULL_NAME_SCORE and candidates["second_word_match"][row] != 0
    return bool(is_full_name and candidates["part_index"][row] == 0)


def _select_parts(
    candidates: Candidates, probabilities: np.ndarray, rows: np.ndarray, threshold: float
) -> Selection | None:
    top_rows = rows[find_top_indices(candidates["part_index"][rows], probabilities[rows])].tolist()
    rows_by_qid = {candidates["qid"][row]: row for row in top_rows if probabilities[row] >= threshold}
    person_rows = list(rows_by_qid.values())
    return Selection(person_rows, float(prod(probabilities[person_rows]))) if len(person_rows) > 1 else None


def _select_siblings(candidates: Candidates, probabilities: np.ndarray, rows: np.ndarray) -> Selection | None:
    """Select the most probable pair of one generation and origin. Its probability is that of either being meant."""
    years, distances = candidates["birth_year"], candidates["born_km"]
    pairs = [
        Selection([first, second], float(probabilities[first] + probabilities[second]))
        for first, second in combinations(rows.tolist(), 2)
        if abs(years[first] - years[second]) <= _MAX_SIBLING_AGE_DIFFERENCE
        and abs(distances[first] - distances[second]) <= _MAX_SIBLING_DISTANCE_KM
        and candidates["last_word_match"][first] == candidates["last_word_match"][second]
    ]
    return max(pairs, key=lambda pair: pair.probability, default=None)
