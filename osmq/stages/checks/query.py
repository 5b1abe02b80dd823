"""Executes a check's SELECT on a connection that is logged in as the analysts' role.

SET ROLE on the owner's connection would not restrict it: a query can undo that with set_config.
"""

from collections.abc import Sequence
from datetime import date

import psycopg
from psycopg.sql import SQL

from osmq.db import Database, Row
from osmq.db.admin import get_role_url
from osmq.db.settings import get_setting
from osmq.errors import OsmqError

MAX_ROW_COUNT = 100_000
REQUIRED_COLUMNS = ("osm_type", "osm_id", "reason")
OPTIONAL_COLUMNS = ("name", "tag_key", "current_value", "suggested_value", "confidence", "impact", "geom")
_OSM_TYPES = ("node", "way", "relation")


class CheckError(OsmqError):
    """A check's query failed, or its result is invalid."""


def get_analyst_url(db: Database) -> str:
    # The role's login must be committed, and `db` may be in a transaction.
    with Database(db.url) as autocommit_db:
        return get_role_url(autocommit_db, "analyst")


def execute_check(db: Database, analyst_url: str, query: str) -> list[Row]:
    """Return the validated rows of `query`. The columns that are not part of a finding are moved to `evidence`."""
    timeout_seconds = get_setting(db, "checks.timeout_seconds")
    try:
        column_names, rows = _fetch_rows(analyst_url, query, round(timeout_seconds * 1000))
    except psycopg.errors.QueryCanceled as error:
        raise CheckError(
            f"it ran for more than {timeout_seconds:g} s. `osmq settings checks.timeout_seconds N` changes the timeout."
        ) from error
    except psycopg.errors.InsufficientPrivilege as error:
        raise CheckError(f"{error.diag.message_primary}. A check reads only what analysts may read.") from error
    except (psycopg.errors.SyntaxError, psycopg.errors.FeatureNotSupported) as error:
        raise CheckError(f"{error.diag.message_primary}. A check is exactly one SELECT.") from error
    except psycopg.Error as error:
        raise CheckError(f"{error.diag.message_primary or error}. {error.diag.message_hint or ''}".strip()) from error
    _validate_columns(column_names)
    if len(rows) > MAX_ROW_COUNT:
        raise CheckError(f"it returns more than {MAX_ROW_COUNT:,} rows. Add a condition.")
    return [_build_finding_row(row) for row in rows]


def _fetch_rows(analyst_url: str, query: str, timeout_ms: int) -> tuple[list[str], list[Row]]:
    with Database(analyst_url) as analyst_db:
        connection = analyst_db.connection
        connection.read_only = True
        # DECLARE accepts a single SELECT that modifies nothing.
        with connection.transaction(force_rollback=True), connection.cursor("check_rows") as cursor:
            analyst_db.execute_script("checks/configure_query", timeout_ms=timeout_ms)
            cursor.execute(query.encode())
            # Planning can call functions, which can change settings.
            connection.execute(SQL("SET LOCAL statement_timeout = {}").format(timeout_ms))
            return [column.name for column in cursor.description or ()], cursor.fetchmany(MAX_ROW_COUNT + 1)


def _validate_columns(names: Sequence[str]) -> None:
    if missing_names := [name for name in REQUIRED_COLUMNS if name not in names]:
        raise CheckError(
            f"it has no column {', '.join(missing_names)} (found: {', '.join(names)}). "
            f"A check selects {', '.join(REQUIRED_COLUMNS)}."
        )
    if repeated_names := sorted({name for name in names if names.count(name) > 1}):
        raise CheckError(f"it has several columns named {', '.join(repeated_names)}. Rename them with AS.")


def _build_finding_row(row: Row) -> Row:
    if row["osm_type"] not in _OSM_TYPES:
        raise CheckError(f"osm_type is {row['osm_type']!r}; expected one of {', '.join(_OSM_TYPES)}.")
    if type(row["osm_id"]) is not int:
        raise CheckError(f"osm_id is {row['osm_id']!r}; expected an integer.")
    subject = f"{row['osm_type']} {row['osm_id']}"
    if not row["reason"] or not isinstance(row["reason"], str):
        raise CheckError(f"reason is {row['reason']!r} for {subject}; expected text. concat() and format() skip NULL.")
    for name in ("confidence", "impact"):
        value = row.get(name)
        if value is not None and not (hasattr(value, "as_integer_ratio") and 0 <= float(value) <= 1):
            raise CheckError(f"{name} is {value} for {subject}; expected a number from 0 to 1.")
    finding_row = {name: row.pop(name, None) for name in (*REQUIRED_COLUMNS, *OPTIONAL_COLUMNS)}
    # The findings contract interprets this key of the evidence as a timestamp.
    if not isinstance(row.get("expires_at"), date | None):
        raise CheckError(f"expires_at is {row['expires_at']!r} for {subject}; expected a timestamp.")
    return finding_row | {"evidence": row}
