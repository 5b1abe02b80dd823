"""Trains the category model and the building type model on the loaded map."""

from concurrent.futures import ThreadPoolExecutor

from osmq.db import Columns, Database
from osmq.db.settings import get_setting
from osmq.errors import InsufficientDataError
from osmq.learn import store
from osmq.stages.tags.examples import read_examples_in_batches
from osmq.stages.tags.model import TagModel, draw_training_sample, limit_blas_threads
from osmq.stages.tags.spelling.detection import read_misspelled_tags

# Both are indexed by `is_building_type`.
MODEL_NAMES = {False: "categories", True: "building_types"}
MIN_OBJECT_COUNTS = {False: 200, True: 30}


def read_training_labels(db: Database, is_building_type: bool) -> Columns:
    return db.read_columns("osmq_internal.get_tag_training_labels", arguments=[is_building_type])


def get_max_sample_size(db: Database, is_building_type: bool) -> int:
    return int(get_setting(db, "tags.training_objects")) // (4 if is_building_type else 1)


def train_model(db: Database) -> None:
    """Each fit runs in a thread, while the examples of the next model are read."""
    misspelled_tags, fits = read_misspelled_tags(db), []
    with limit_blas_threads(), ThreadPoolExecutor(len(MODEL_NAMES)) as executor:
        for is_building_type, name in MODEL_NAMES.items():
            keys, labels = read_training_labels(db, is_building_type).values()
            has_enough_objects = len(labels) >= MIN_OBJECT_COUNTS[is_building_type]
            if has_enough_objects and len(set(labels) - misspelled_tags) > 1:
                sample = draw_training_sample(keys, labels, get_max_sample_size(db, is_building_type))
                examples = read_examples_in_batches(db, keys[sample.rows], is_building_type)
                future = executor.submit(TagModel.fit, examples, labels[sample.rows], sample, misspelled_tags)
                fits.append((name, future, len(labels), sample.is_holdout))
            elif is_building_type:
                store.delete_model(db, "tags", name)
            else:
                raise InsufficientDataError(
                    f"training requires {MIN_OBJECT_COUNTS[False]} objects in at least two categories, and this map "
                    f"has {len(labels):,}{' in one category' * has_enough_objects}. Only tag spelling was checked."
                )
    for name, future, object_count, is_holdout in fits:
        model = future.result()
        details = {
            "objects": object_count,
            "learned_from": int((~is_holdout).sum()),
            "calibrated_on": int(is_holdout.sum()),
            "categories": len(model.categories),
        }
        store.save_model(db, "tags", name, model.to_arrays(), details)


def load_models(db: Database) -> dict[bool, TagModel]:
    """Return the models by `is_building_type`. A region with few typed buildings has no building type model."""
    models = {False: TagModel.from_arrays(store.require_model(db, "tags", MODEL_NAMES[False]))}
    if arrays := store.load_model(db, "tags", MODEL_NAMES[True]):
        models[True] = TagModel.from_arrays(arrays)
    return models
