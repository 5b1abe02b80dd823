"""The standard classifiers that the papers use, with scikit-learn's defaults and a fixed seed."""

import warnings
from collections.abc import Callable

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from osmq.learn.cross_validation import predict_out_of_fold

CLASSIFIERS: dict[str, Callable[[], BaseEstimator]] = {
    "random_forest": lambda: RandomForestClassifier(random_state=0, n_jobs=-1),
    "decision_tree": lambda: DecisionTreeClassifier(random_state=0),
    "knn": lambda: make_pipeline(StandardScaler(), KNeighborsClassifier()),
    "svm": lambda: make_pipeline(StandardScaler(), SVC()),
    "neural_network": lambda: make_pipeline(StandardScaler(), MLPClassifier(random_state=0)),
    "naive_bayes": GaussianNB,
}


def cross_validate_probabilities(
    classifier: str, features: np.ndarray, labels: np.ndarray, folds: np.ndarray
) -> np.ndarray:
    """Return each row's out-of-fold probability of each class in np.unique(labels). NaN features are read as 0."""
    classes, features = np.unique(labels), np.nan_to_num(features)

    def predict_fold(_: int, test_mask: np.ndarray) -> np.ndarray:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model = CLASSIFIERS[classifier]().fit(features[~test_mask], labels[~test_mask])
        if not hasattr(model, "predict_proba"):
            return (model.predict(features[test_mask])[:, None] == classes).astype(float)
        probabilities = np.zeros((test_mask.sum(), len(classes)))
        probabilities[:, np.searchsorted(classes, model.classes_)] = model.predict_proba(features[test_mask])
        return probabilities

    return predict_out_of_fold(folds, predict_fold, (len(classes),))


def cross_validate_classes(classifier: str, features: np.ndarray, labels: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Return each row's out-of-fold predicted class."""
    return np.unique(labels)[cross_validate_probabilities(classifier, features, labels, folds).argmax(axis=1)]
