"""Loads the pretrained models. A region adapts them through its statistics and reviews, so nothing is fitted here."""

from functools import cache
from pathlib import Path

from osmq.db import Database
from osmq.errors import InsufficientDataError
from osmq.learn import store
from osmq.stages.consistency.model import Ranker

CANDIDATE_MODEL_FILE = "candidates.npz"
SUGGESTION_MODEL_FILE = "suggestions.npz"


def train_model(db: Database) -> None:
    if not db.call_function("osmq_internal.has_consistency_objects"):
        raise InsufficientDataError("the map has no tagged objects.")


def get_model_paths() -> tuple[Path, Path]:
    """Return the files of the candidate model and of the suggestion model."""
    get_path = store.get_pretrained_path
    return get_path("consistency", CANDIDATE_MODEL_FILE), get_path("consistency", SUGGESTION_MODEL_FILE)


@cache
def load_pretrained_model(path: Path) -> Ranker:
    return Ranker.from_arrays(store.deserialize_arrays(path.read_bytes()))
