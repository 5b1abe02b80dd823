"""Selects the matching engine."""

from enum import StrEnum

from osmq.errors import UsageError
lazy from osmq.db import Database
lazy from osmq.db.settings import change_setting, get_setting
lazy from osmq.stages.traces.pgmapmatch import load_pgmapmatch


class Engine(StrEnum):
    """The setting traces.matcher is an index into these members."""

    OSMQ = "osmq"
    PGMAPMATCH = "pgmapmatch"
    STRICT = "strict"


def get_engine(db: Database) -> Engine:
    return list(Engine)[round(get_setting(db, "traces.matcher"))]


def set_engine(db: Database, name: str) -> None:
    """Select the engine for later refreshes. Raise OsmqError if its requirements are not installed."""
    if name not in Engine:
        raise UsageError(f"there is no matcher {name}. The matchers are {', '.join(Engine)}.")
    if name == Engine.PGMAPMATCH:
        load_pgmapmatch(db)
    change_setting(db, "traces.matcher", list(Engine).index(Engine(name)) or None)
