"""Runs every check. One that fails keeps its earlier rows, and the others still run."""

from decimal import Decimal

import orjson
import psycopg
from sqlalchemy import update

from osmq.db import Database, Keys, Row
from osmq.db.tables import checks as tables
from osmq.stages.checks.query import CheckError, execute_check, get_analyst_url


def write_predictions(db: Database, keys: Keys = None) -> None:
    analyst_url = get_analyst_url(db)
    for check in db.fetch_rows(tables.checks):
        try:
            if not db.fetch_row("osmq.finding_kinds", kind=check["name"], stage="checks"):
                raise CheckError("osmq now has a kind with this name. Add the check under another name.")
            store_check_rows(db, check["name"], execute_check(db, analyst_url, check["query"]))
        except CheckError as error:
            db.execute(update(tables.checks).filter_by(name=check["name"]).values(error=str(error)))


def apply_edits(db: Database, since_edit_count: int) -> None:
    write_predictions(db)


def delete_results(db: Database) -> None:
    db.delete_rows(tables.check_rows)


def store_check_rows(db: Database, name: str, rows: list[Row]) -> None:
    """Replace the stored rows of the check `name`, or raise CheckError and keep them."""
    try:
        document = orjson.dumps(rows, lambda value: float(value) if isinstance(value, Decimal) else str(value))
        with db.transaction():
            db.execute_script("checks/store_rows", name=name, rows=document.decode(), row_count=len(rows))
    except (psycopg.DataError, psycopg.InternalError, orjson.JSONEncodeError) as error:
        raise CheckError(f"a value cannot be stored: {str(error).splitlines()[0]}.") from error
