"""Measures the recall of the consistency stage on injected errors. `osmq evaluate findings` measures its precision."""

from collections import defaultdict

import numpy as np

from osmq.db import Database, Row
from osmq.db.settings import get_setting
from osmq.evaluation.report import Evaluation
from osmq.stages.consistency import features, scoring


def evaluate_stage(db: Database, error_count: int = 50, seed: int = 0) -> Evaluation:
    """Plant up to `error_count` errors of each kind, in a transaction that is rolled back."""
    with db.acquire_write_lock(), db.transaction() as transaction:
        transaction.force_rollback = True
        errors = inject_errors(db, error_count, seed)
        scores = scoring.score_candidates(db, np.array([error["object_key"] for error in errors], np.int64))
    is_finding = scores["confidence"] >= get_setting(db, "consistency.min_confidence")
    object_tags = zip(scores["object_key"][is_finding], scores["key"][is_finding], strict=True)
    proposals = dict(zip(object_tags, scores["new_value"][is_finding], strict=True))
    outcomes = defaultdict(list)
    for error in errors:
        object_tag = error["object_key"], error["key"]
        is_found = object_tag in proposals
        outcomes[error["kind"]].append(
            (is_found, is_found and (not error["key"] or proposals[object_tag] == error["value"]))
        )
    rows = [
        {
            "kind": kind,
            "planted": len(pairs),
            **dict(zip(("found", "restored"), np.mean(pairs, 0).tolist(), strict=True)),
        }
        for kind, pairs in sorted(outcomes.items())
    ]
    evaluation = Evaluation("consistency")
    evaluation.add_table("planted", "Injected errors", rows)
    evaluation.notes += [
        "The errors are simulated, and each is injected where its street, chain or neighbours can reveal it.",
        "Restored: found, with the original value as the proposal. This measures recall only.",
    ]
    return evaluation


def inject_errors(db: Database, error_count: int, seed: int) -> list[Row]:
    """Change the map in `db`, and return the kind, object key, key and original value of each injected error."""
    errors = db.execute_script("evaluation/consistency_inject_errors", count=error_count, seed=str(seed))
    features.materialize_inputs(db, {"map"})
    return errors
