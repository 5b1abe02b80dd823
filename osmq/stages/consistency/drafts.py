"""Suggests values for the keys that draft objects lack."""

from collections.abc import Sequence

import numpy as np

from osmq.db import Database, Row
from osmq.ingest.drafts import DraftObject
from osmq.stages.consistency.scoring import suggest_values


def suggest_draft_values(db: Database, drafts: Sequence[DraftObject], categories: Sequence[str]) -> list[list[Row]]:
    """Return each draft's likely values, as `tag` and `score`. A draft lacking its category's key is given that tag."""
    # No key of a map object is a multiple of 4.
    records = [
        {
            "object_key": index * 4,
            "geom": draft.geometry.wkb_hex,
            "tags": (dict([category.split("=", 1)]) if category else {}) | draft.tags,
            "node_ids": draft.node_ids,
        }
        for index, (draft, category) in enumerate(zip(drafts, categories, strict=True))
        if draft.geometry is not None
    ]
    with db.transaction() as transaction:
        transaction.force_rollback = True
        db.execute_script("consistency/insert_drafts", drafts={"objects": records})
        suggestions = suggest_values(db, np.arange(len(drafts)) * 4)
    values: list[list[Row]] = [[] for _ in drafts]
    for object_key, key, value, probability in zip(
        *(suggestions[name].tolist() for name in ("object_key", "key", "value", "probability")), strict=True
    ):
        # The tag stage suggests building types.
        if key != "building":
            values[object_key // 4].append({"tag": f"{key}={value}", "score": round(probability, 4)})
    return values
