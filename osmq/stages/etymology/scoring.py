"""Links each street to its most probable persons."""

from osmq.db import Database, Keys, rows_to_columns
from osmq.db.settings import get_setting
from osmq.db.tables import etymology as tables
from osmq.stages.etymology.candidates import find_candidates
from osmq.stages.etymology.features import iter_feature_batches, materialize_labels
from osmq.stages.etymology.links import select_namesakes
from osmq.stages.etymology.model import predict_link_probabilities
from osmq.stages.etymology.training import load_regional_model

_LINK_COLUMNS = ("street_id", "rank", "qids", "probability", "is_accepted")


def write_predictions(db: Database, keys: Keys = None) -> None:
    """`keys` are street ids."""
    regional_model, threshold = load_regional_model(db), get_setting(db, "etymology.min_probability")
    with db.transaction():
        db.delete_rows(tables.street_links, keys)
        for candidates in iter_feature_batches(db, keys):
            probabilities = predict_link_probabilities(candidates, regional_model)
            ranks, qids = candidates["rank"].tolist(), candidates["qid"].tolist()
            links = [
                (street_id, ranks[rows[0]], [qids[row] for row in rows], probability, probability >= threshold)
                for street_id, (rows, probability) in select_namesakes(candidates, probabilities, threshold).items()
            ]
            db.copy_rows(tables.street_links, rows_to_columns(_LINK_COLUMNS, links))
        db.execute_script("etymology/apply_labels")


def apply_edits(db: Database, since_edit_count: int) -> None:
    """Rebuild and link the streets that have an edited name. Their neighbors keep their scores."""
    rows = db.execute_script("etymology/list_edited_names", since_edit_count=since_edit_count)
    if names := [row["name"] for row in rows]:
        [rebuilt] = db.execute_script("etymology/find_streets", names=names)
        find_candidates(db, rebuilt["street_ids"])
        materialize_labels(db)
        write_predictions(db, rebuilt["street_ids"])


def delete_results(db: Database) -> None:
    db.delete_rows(tables.street_links)
