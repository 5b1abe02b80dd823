"""Validates and stores the user's labels of slices."""

import re
from collections.abc import Mapping

import numpy as np

from osmq.db import Database, Row
from osmq.db.tables import traces as tables
from osmq.errors import OsmqError
from osmq.stages.traces.causes import CAUSES
from osmq.stages.traces.feature_names import FEATURE_NAMES

# Keys have no separators. The synonyms are the paper's class names.
_CAUSES_BY_NORMALIZED_NAME = {cause.replace("_", ""): cause for cause in CAUSES} | {
    "mapmatching": "matcher",
    "gpserror": "gps",
    "nobicycle": "no_access",
    "competingroads": "competing_road",
}


def store_labels(db: Database, labels: Mapping[str, str]) -> int:
    """Store all `labels` or none, and return their count. A label is one cause, or two separated by a semicolon."""
    causes_by_id = {_parse_slice_id(key): _parse_causes(key, label) for key, label in labels.items()}
    with db.transaction():
        stored_ids = db.read_columns(tables.trace_slices, list(causes_by_id), ["slice_id"])["slice_id"]
        if unknown_ids := sorted(set(causes_by_id) - set(stored_ids.tolist())):
            raise OsmqError(
                f"there is no slice {', '.join(map(str, unknown_ids[:5]))}{', ...' * (len(unknown_ids) > 5)}. "
                "The ids are those of `osmq traces slices`; no label was stored."
            )
        db.execute_script(
            "traces/store_labels",
            slice_ids=list(causes_by_id),
            causes=[causes[0] for causes in causes_by_id.values()],
            second_causes=[causes[1] if len(causes) > 1 else None for causes in causes_by_id.values()],
        )
        copy_label_features(db)
    return len(causes_by_id)


def copy_label_features(db: Database) -> None:
    db.execute_script("traces/copy_label_features", names=list(FEATURE_NAMES))


def build_training_examples(labels: list[Row]) -> tuple[np.ndarray, list[list[str]]]:
    """Return the feature matrix and the causes of rows of trace_labels. A feature newer than a label is NaN."""
    if unknown_names := {name for label in labels for name in label["features"]} - set(FEATURE_NAMES):
        raise ValueError(f"stored labels have the features {sorted(unknown_names)}, which are not in FEATURE_NAMES")
    features = np.array([[label["features"].get(name) for name in FEATURE_NAMES] for label in labels], np.float32)
    return features, [[label[key] for key in ("cause", "second_cause") if label[key]] for label in labels]


def _parse_slice_id(key: str) -> int:
    if not (match := re.fullmatch(r"\s*([0-9]{1,18})(?:[.,]0+)?\s*", str(key))):
        raise OsmqError(f'"{key[:40]}" is not a slice id. If a spreadsheet rounded it, format the column as text.')
    return int(match[1])


def _parse_causes(key: str, label: str) -> list[str]:
    names = [re.sub(r"[\W_]", "", name) for name in re.split(r"[;,+|/]", label.casefold()) if name.strip()]
    causes = list(dict.fromkeys(_CAUSES_BY_NORMALIZED_NAME.get(name, "") for name in names))
    if not causes or "" in causes or len(causes) > (1 if "ok" in causes else 2):
        raise OsmqError(
            f'slice {key} has the label "{label[:40]}". Use one of {", ".join(CAUSES)}, or two as in "gps;one_way".'
        )
    return causes
