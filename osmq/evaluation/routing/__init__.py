"""Injects faults into the map, inside a transaction that is rolled back, and counts those that are reported."""

from dataclasses import asdict

import numpy as np

from osmq.db import Database, Row
from osmq.evaluation.report import Evaluation
from osmq.evaluation.routing.fault_injection import FAULT_TYPES, InjectedFault, choose_faults
from osmq.stages.routing import features, scoring


def evaluate_stage(db: Database, fault_count: int = 100, seed: int = 0) -> Evaluation:
    evaluation = Evaluation("routing")
    faults = _choose_map_faults(db, fault_count, np.random.default_rng(seed))
    outcomes = inject_faults(db, faults)
    rows = []
    for fault_type in FAULT_TYPES:
        matches = [outcome for outcome in outcomes if outcome["fault_type"] == fault_type]
        counts = {name: sum(outcome[f"is_{name}"] for outcome in matches) for name in ("candidate", "reported")}
        recall = counts["reported"] / len(matches) if matches else None
        rows.append({"fault": fault_type, "injected": len(matches), **counts, "recall": recall})
    evaluation.add_table("injected", "Injected faults that are found", rows)
    evaluation.add_table(
        "other", "Findings on the unchanged map", db.execute_script("evaluation/routing_count_findings")
    )
    evaluation.notes.append(
        "The faults are simulated. A gap moves a public way's end 0.5 to 4 m back from its junction. A cut-off street "
        "is a dead-end road that is moved 10 to 30 m back. A one-way dead end is such a road with oneway=yes or -1. "
        "A candidate is reported if its confidence reaches routing.min_confidence."
    )
    return evaluation


def inject_faults(db: Database, faults: list[InjectedFault]) -> list[Row]:
    """Return the rows of the script routing_list_outcomes for the map with `faults`."""
    with db.acquire_write_lock(), db.transaction() as transaction:
        transaction.force_rollback = True
        db.execute_script("evaluation/routing_inject_faults", faults={"rows": [asdict(fault) for fault in faults]})
        features.replace_faults(db, in_process=True)
        scoring.write_predictions(db)
        return db.execute_script("evaluation/routing_list_outcomes")


def _choose_map_faults(db: Database, fault_count: int, generator: np.random.Generator) -> list[InjectedFault]:
    """Return up to `fault_count` faults of each type, from as few random tiles as have enough sites."""
    tiles, faults = features.split_map(db), list[InjectedFault]()
    for index in generator.permutation(len(tiles)):
        counts = {name: fault_count - sum(fault.fault_type == name for fault in faults) for name in FAULT_TYPES}
        if any(counts.values()) and (network := features.read_tile_network(db, tiles[index])):
            way_ids = {fault.way_id for fault in faults}
            faults += [fault for fault in choose_faults(network, counts, generator) if fault.way_id not in way_ids]
    return faults
