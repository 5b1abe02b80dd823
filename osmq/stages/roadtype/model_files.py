"""Loads the class model, exports it to a file, and imports it from another database's file."""

from pathlib import Path

from xgboost.core import XGBoostError

from osmq.db import Database
from osmq.errors import OsmqError
from osmq.learn import store
from osmq.stages.roadtype.model import ClassModel

TRAINED = "trained"
IMPORTED = "imported"
ERROR_RATES = "calibration"
CLASS_MODEL_FILE = "class_model.npz"


def load_pretrained_arrays() -> store.Arrays:
    return store.deserialize_arrays(store.get_pretrained_path("roadtype", CLASS_MODEL_FILE).read_bytes())


def load_active_arrays(db: Database) -> store.Arrays:
    """Return the imported model if there is one, and otherwise the trained model."""
    return store.load_model(db, "roadtype", IMPORTED) or store.require_model(db, "roadtype", TRAINED)


def export_model(db: Database, path: Path) -> None:
    if path.exists():
        raise OsmqError(f"{path} exists already. Remove it, or choose another name.")
    path.write_bytes(store.serialize_arrays(load_active_arrays(db)))


def import_model(db: Database, path: Path) -> None:
    try:
        model = ClassModel.from_arrays(store.deserialize_arrays(path.read_bytes()))
    except (KeyError, XGBoostError) as error:
        raise OsmqError(f"{path} is not a road-type model. Create one with `osmq model save`.") from error
    if unknown_names := sorted(model.feature_names - db.read_columns("osmq.road_features", []).keys()):
        raise OsmqError(
            f"{path} needs features that this osmq lacks ({', '.join(unknown_names)}). Save it with this version."
        )
    with db.acquire_write_lock(), db.transaction():
        store.save_model(db, "roadtype", IMPORTED, model.to_arrays(), {})
        db.call_function("osmq_internal.mark_changed", "roadtype.model")


def delete_imported_model(db: Database) -> None:
    with db.acquire_write_lock(), db.transaction():
        store.delete_model(db, "roadtype", IMPORTED)
        db.call_function("osmq_internal.mark_changed", "roadtype.model")
