"""Matches the traces, and finds their shortest routes. A match includes its slice's features."""

from osmq.db import Database
from osmq.stages.traces import matching
lazy from osmq.stages.traces import detours


def materialize_inputs(db: Database, changed_inputs: set[str]) -> None:
    """Workers read only the map and the traces, which are committed."""


def compute_features(db: Database, changed_inputs: set[str]) -> None:
    if changed_inputs & {"map", "settings", "code"}:
        db.execute_script("traces/delete_all_matches")
    if changed_inputs - {"traces.labels"}:
        matching.match_traces(db)
        detours.update_shortest_routes(db)
