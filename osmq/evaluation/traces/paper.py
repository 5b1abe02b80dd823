"""The classifiers of Carvalho, Ramires and José (2024), whose features are the eight measures of a strict match."""

import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from imblearn import FunctionSampler
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import Pipeline
from imblearn.under_sampling import RandomUnderSampler
from scipy.stats import loguniform, randint
from sklearn.decomposition import PCA
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.feature_selection import SelectKBest, f_classif, mutual_info_classif
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, RandomizedSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

from osmq.errors import UsageError
from osmq.learn.cross_validation import predict_out_of_fold

MEASURES = ("tl", "ml", "li", "ad", "ade", "fd", "dtw", "alignment")
ERROR_INDICATOR_THRESHOLD = 0.5
FOLD_COUNT = 4

# Each factory with its random search ranges, which the paper does not state.
CLASSIFIERS: dict[str, tuple[Any, dict[str, Any]]] = {
    "lr": (partial(LogisticRegression, max_iter=300), {"C": loguniform(1e-2, 1e3)}),
    "svc": (SVC, {"C": loguniform(1e-1, 1e3), "gamma": ["scale", "auto"]}),
    "knn": (KNeighborsClassifier, {"n_neighbors": randint(1, 20), "weights": ["uniform", "distance"]}),
    "dt": (
        partial(DecisionTreeClassifier, random_state=0),
        {"max_depth": randint(2, 15), "min_samples_leaf": randint(1, 20)},
    ),
    "rf": (
        partial(RandomForestClassifier, random_state=0),
        {"max_depth": randint(4, 25), "min_samples_leaf": randint(1, 10)},
    ),
    "nb": (GaussianNB, {"var_smoothing": loguniform(1e-12, 1e-3)}),
    "xgb": (
        partial(XGBClassifier, max_depth=4, learning_rate=0.1),
        {"max_depth": randint(2, 9), "learning_rate": loguniform(0.02, 0.4)},
    ),
    "ada": (
        partial(AdaBoostClassifier, random_state=0),
        {"n_estimators": randint(30, 200), "learning_rate": loguniform(0.05, 1.5)},
    ),
}
BINARY_ONLY = ("xgb", "ada")
SELECTIONS = {
    "none": lambda: "passthrough",
    "corr": lambda: FunctionTransformer(
        lambda rows: rows[:, [MEASURES.index(name) for name in ("tl", "ade", "dtw", "alignment")]]
    ),
    "info-gain": lambda: SelectKBest(partial(mutual_info_classif, random_state=0), k=4),
    "pca": lambda: PCA(4, random_state=0),
    "anova": lambda: SelectKBest(f_classif, k=6),
}
RESAMPLINGS = ("none", "smote", "smote-u")


@dataclass(frozen=True)
class Variant:
    classifier: str
    selection: str = "none"
    scaled: bool = False
    resampling: str = "none"

    def cross_validate(self, measures: np.ndarray, labels: np.ndarray, groups: np.ndarray, search: int) -> np.ndarray:
        """Predict each slice with a model that was trained on other `groups`, tuned in `search` random iterations."""
        # An unmatched slice gets the maximum of each measure.
        measures = np.where(np.isnan(measures), np.nan_to_num(measures).max(axis=0), measures)

        def predict_fold(_: int, test_mask: np.ndarray) -> np.ndarray:
            classes, class_indices = np.unique(labels[~test_mask], return_inverse=True)
            if len(classes) < 2 or len(class_indices) < 10:
                return np.full(
                    test_mask.sum(), classes[np.bincount(class_indices).argmax()] if len(classes) else labels[0]
                )
            # Some variants do not converge.
            with warnings.catch_warnings(action="ignore"):
                model = self._fit_pipeline(measures[~test_mask], class_indices, groups[~test_mask], search)
                return classes[model.predict(measures[test_mask])]

        return predict_out_of_fold(assign_trace_folds(groups), predict_fold)

    def _fit_pipeline(self, measures: np.ndarray, labels: np.ndarray, groups: np.ndarray, search: int) -> Any:
        classifier, ranges = CLASSIFIERS[self.classifier]
        resample = FunctionSampler(func=_resample_classes, kw_args={"method": self.resampling})
        steps = [
            ("scale", StandardScaler() if self.scaled else "passthrough"),
            ("select", SELECTIONS[self.selection]()),
            ("resample", resample),
            ("classify", classifier()),
        ]
        if not search or len(set(groups)) < 2:
            return Pipeline(steps).fit(measures, labels)
        distributions = {f"classify__{name}": values for name, values in ranges.items()}
        folds = GroupKFold(min(FOLD_COUNT, len(set(groups))))
        random_search = RandomizedSearchCV(Pipeline(steps), distributions, n_iter=search, cv=folds, random_state=0)
        return random_search.fit(measures, labels, groups=groups)


BEST_FOR_ANOMALIES = Variant("xgb", "anova")
BEST_FOR_CAUSES = Variant("rf")


@dataclass(frozen=True)
class VariantGrid:
    for_anomalies: list[Variant]
    for_causes: list[Variant]

    @classmethod
    def from_options(
        cls,
        classifiers: list[str] | None,
        selections: list[str] | None,
        scaled: bool | None,
        resamplings: list[str] | None,
    ) -> VariantGrid:
        """Return the paper's variants, restricted by the options that are not None."""
        variants = [
            Variant(*choice)
            for choice in product(
                _parse_choices(classifiers, list(CLASSIFIERS), "--classifier"),
                _parse_choices(selections, list(SELECTIONS), "--selection"),
                (False, True) if scaled is None else (scaled,),
                _parse_choices(resamplings, RESAMPLINGS, "--resampling"),
            )
        ]
        return cls(
            list(dict.fromkeys(Variant(variant.classifier, variant.selection, variant.scaled) for variant in variants)),
            [variant for variant in variants if variant.classifier not in BINARY_ONLY],
        )


def assign_trace_folds(groups: np.ndarray) -> np.ndarray:
    """Assign traces to folds round-robin by id, so that even a few traces fill all folds."""
    return np.unique(groups, return_inverse=True)[1] % FOLD_COUNT


def _parse_choices(values: list[str] | None, choices: Sequence[str], option: str) -> Sequence[str]:
    names = [name.strip().casefold() for item in values or () for name in item.split(",")]
    if not set(names) <= set(choices):
        raise UsageError(f"{option} takes {', '.join(choices)}, not {', '.join(names)}.")
    return names or choices


def _resample_classes(measures: np.ndarray, labels: np.ndarray, method: str) -> tuple[np.ndarray, np.ndarray]:
    """Resample by `method`. The paper's "SMT-U" turns 657 rows into 200 of the largest class and 100 of each other."""
    if method == "none":
        return measures, labels
    counts = Counter(labels.tolist())
    [(majority_class, majority_count)] = counts.most_common(1)
    min_count = majority_count if method == "smote" else round(len(labels) * 100 / 657)
    if target_counts := {name: min_count for name, count in counts.items() if 1 < count < min_count}:
        neighbor_count = min(5, *(counts[name] - 1 for name in target_counts))
        measures, labels = SMOTE(
            sampling_strategy=target_counts, k_neighbors=neighbor_count, random_state=0
        ).fit_resample(measures, labels)
    if method == "smote-u" and majority_count > 2 * min_count:
        return RandomUnderSampler(sampling_strategy={majority_class: 2 * min_count}, random_state=0).fit_resample(
            measures, labels
        )
    return measures, labels
