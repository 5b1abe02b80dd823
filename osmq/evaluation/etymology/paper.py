"""StreetToPerson as published (affix truncation, an exact index, 30 features, a random forest), and PopRank."""

import re
from collections.abc import Iterable

import numpy as np
lazy from sklearn.ensemble import RandomForestClassifier

from osmq.db import Columns, Database, rows_to_columns
from osmq.db.tables import etymology as tables
from osmq.evaluation.etymology.links import GroundTruth, Links, label_candidates, select_top_links
from osmq.learn.matrices import build_feature_matrix
from osmq.stages.etymology.candidates import iter_street_names
from osmq.stages.etymology.features import select_rows
from osmq.stages.etymology.names.languages import Language, TitleKind, load_languages

TREE_COUNT = 1_300
_THRESHOLD = 0.5
_OCCUPATION_COUNT = 20
_SCALAR_FEATURES = (
    "link_count", "full_name", "first_name", "last_name", "alias", "born", "died", "buried", "educated", "worked",
)  # fmt: skip


def find_paper_candidates(db: Database) -> Columns:
    """Return one row per street and candidate, ordered by both. Of a multilingual name, the first variant is used."""
    names = [
        (street_id, *variants[0]) for street_id, (variants, _) in iter_street_names(db, tables.streets) if variants
    ]
    affixes = [(code, *_build_affix_patterns(language)) for code, language in load_languages().items()]
    with db.transaction():
        db.execute_script("evaluation/etymology_create_input_tables")
        db.copy_rows("pg_temp.paper_names", rows_to_columns(("street_id", "name", "language"), names))
        db.copy_rows("pg_temp.paper_affixes", rows_to_columns(("language", "prefixes", "suffixes"), affixes))
        db.execute_script("evaluation/etymology_compute_features")
        candidates = db.read_columns("pg_temp.paper_features")
    return select_rows(candidates, np.lexsort((candidates["rank"], candidates["street_id"])))


def build_paper_matrix(candidates: Columns) -> np.ndarray:
    occupations = np.array(candidates["occupations"].tolist(), np.float32).reshape(-1, _OCCUPATION_COUNT)
    return np.hstack([build_feature_matrix(candidates, _SCALAR_FEATURES), occupations])


def predict_pop_rank_links(candidates: Columns) -> Links:
    return select_top_links(candidates, 1 / candidates["rank"], 0)


def predict_forest_links(
    candidates: Columns, ground_truth: GroundTruth, training_mask: np.ndarray, test_mask: np.ndarray, tree_count: int
) -> Links:
    """Link the streets in `test_mask`. As in the paper, only streets with a positive candidate are trained on."""
    labels = label_candidates(candidates, ground_truth)
    training_mask = training_mask & np.isin(candidates["street_id"], candidates["street_id"][labels])
    if len(set(labels[training_mask])) < 2 or not test_mask.any():
        return {}
    features = build_paper_matrix(candidates)
    forest = RandomForestClassifier(tree_count, random_state=0).fit(features[training_mask], labels[training_mask])
    return select_top_links(
        select_rows(candidates, test_mask), forest.predict_proba(features[test_mask])[:, 1], _THRESHOLD
    )


def _build_affix_patterns(language: Language) -> tuple[str, str]:
    titles = {word for word, kind in language.title_kinds.items() if kind in (TitleKind.LEARNED, TitleKind.OFFICE)}
    suffixes = (word if language.forms_compounds else f" {word}" for word in language.suffixes)
    return _build_alternation({*language.prefixes, *language.function_words, *titles}), _build_alternation(suffixes)


def _build_alternation(words: Iterable[str]) -> str:
    """Return a regular expression that matches any of `words`, and nothing if there are none."""
    return "|".join(map(re.escape, sorted(words))) or "$^"
