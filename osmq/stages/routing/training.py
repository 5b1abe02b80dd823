"""Stores the pretrained model. One map has no labels: they come from pairs of dated maps."""

from osmq.db import Database
from osmq.learn import store
from osmq.stages.routing.model import ConfidenceModel, read_pretrained_file


def train_model(db: Database) -> None:
    details = read_pretrained_file()
    model = ConfidenceModel.from_named_weights(details["weights"])
    store.save_model(db, "routing", "confidence", {"weights": model.weights}, details)
