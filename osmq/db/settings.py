"""Reads and changes the settings that sql/ declares."""

lazy from sqlalchemy import update

from osmq.db.session import Session
from osmq.errors import UsageError
lazy from osmq.db.tables.state import settings


def get_setting(db: Session, name: str) -> float:
    return db.call_function("osmq.setting", name)


def change_setting(db: Session, name: str, value: float | None) -> None:
    """Set the setting `name` to `value`, or to its default if `value` is None."""
    if not db.execute(update(settings).where(settings.c.name == name).values(value=value).returning(settings.c.name)):
        raise UsageError(f"there is no setting {name}. `osmq settings` lists them.")
