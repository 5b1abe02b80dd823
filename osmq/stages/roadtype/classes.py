"""The road classes. Arrays hold a class as its index in CLASSES, and SQL reads them from osmq_data.road_classes."""

import numpy as np

CLASS_HIERARCHY = ("motorway", "trunk", "primary", "secondary", "tertiary", "residential", "service")
PAPER_CLASSES = (*CLASS_HIERARCHY, "living_street", *(f"{name}_link" for name in CLASS_HIERARCHY[:5]))
# Saved models depend on this order.
CLASSES = (*PAPER_CLASSES, "unclassified", "track")
CLASS_NAMES = np.array(CLASSES)
# The index for highway=road, and for a label that is masked.
UNKNOWN = -1

_RANK_BY_NAME = {name: len(CLASS_HIERARCHY) - index for index, name in enumerate(CLASS_HIERARCHY)} | {
    "unclassified": 2.4,
    "living_street": 1.8,
    "track": 0.5,
}
# Higher is more important. A link has the rank of its parent class.
RANKS = np.array([_RANK_BY_NAME[name.removesuffix("_link")] for name in CLASSES], np.float32)
IS_LINK = np.char.endswith(CLASS_NAMES, "_link")
# The index of each class without its `_link` suffix.
PARENT_CLASSES = np.array([CLASSES.index(name.removesuffix("_link")) for name in CLASSES])


def encode_classes(highways: np.ndarray) -> np.ndarray:
    indices = {name: index for index, name in enumerate(CLASSES)}
    return np.array([indices.get(name, UNKNOWN) for name in highways], np.int64)


def is_paper_class(classes: np.ndarray) -> np.ndarray:
    return (classes != UNKNOWN) & (classes < len(PAPER_CLASSES))
