"""Suggests tags for draft objects, which are not on the map yet."""

from collections.abc import Sequence
from pathlib import Path
from threading import Lock
from typing import Any

from osmq.db import Database, Row
from osmq.ingest.drafts import DraftObject, parse_geojson_drafts, read_drafts
from osmq.stages.tags.examples import build_examples
from osmq.stages.tags.model import SUGGESTION_COUNT, TagModel
from osmq.stages.tags.training import load_models


class Recommender:
    """Caches the models, and reloads them after a refresh. It is thread-safe.

    Each method returns one row per object: `id`, `name`, up to `count` `suggestions` (`tag` and `score`, in
    descending order), and `problem`, which says why an object has none.
    """

    def __init__(self, db: Database) -> None:
        self._db, self._lock = db, Lock()
        self._model_records: list[Row] | None = None
        self._models: dict[bool, TagModel] = {}

    def for_file(self, path: Path | str, count: int = SUGGESTION_COUNT) -> list[Row]:
        """Suggest tags for the new objects of an .osm file, or for the features of a GeoJSON file."""
        return self._recommend_tags(read_drafts(self._db, Path(path)), count)

    def for_geojson(self, document: Any, count: int = SUGGESTION_COUNT) -> list[Row]:
        """Suggest tags for a parsed GeoJSON FeatureCollection, feature or geometry."""
        return self._recommend_tags(parse_geojson_drafts(self._db, document), count)

    def _recommend_tags(self, drafts: Sequence[DraftObject], count: int) -> list[Row]:
        models = self._get_current_models()
        rows: list[Row] = [
            {"id": draft.id, "name": draft.tags.get("name"), "suggestions": [], "problem": draft.problem}
            for draft in drafts
        ]
        records: dict[bool, list[Row]] = {}
        for index, draft in enumerate(drafts):
            if draft.geometry is not None:
                record = {"geom": draft.geometry.wkb_hex, "tags": draft.tags, "node_ids": draft.node_ids}
                # No key of a map object is a multiple of 4.
                record |= {"object_key": index * 4, "inserted_nodes": draft.inserted_nodes}
                records.setdefault(draft.tags.get("building") == "yes" and True in models, []).append(record)
        for is_building_type, model_records in records.items():
            arguments = [{"objects": model_records}, is_building_type]
            targets = self._db.read_columns("osmq_internal.compute_draft_targets", arguments=arguments)
            ranking = models[is_building_type].rank_categories(
                build_examples(self._db, targets, is_building_type), count
            )
            for key, tags, scores in zip(targets["object_key"], ranking.tags, ranking.scores.tolist(), strict=True):
                rows[key // 4]["suggestions"] = [
                    {"tag": tag, "score": round(score, 4)} for tag, score in zip(tags, scores, strict=True)
                ]
        return rows

    def _get_current_models(self) -> dict[bool, TagModel]:
        with self._lock:
            model_records = self._db.fetch_rows("osmq.models", stage="tags")
            if model_records != self._model_records:
                self._models, self._model_records = load_models(self._db), model_records
            return self._models
