"""Adds and removes checks."""

import re
from itertools import takewhile

from osmq.db import Database
from osmq.errors import OsmqError, UsageError
from osmq.stages.checks.query import CheckError, execute_check, get_analyst_url
from osmq.stages.checks.scoring import store_check_rows

_CHECK_NAME = re.compile(r"[a-z][a-z0-9_-]{0,49}")


def add_check(db: Database, name: str, query: str) -> None:
    """Run `query`, store it as the check `name` and publish its findings. It replaces a check with that name."""
    if not _CHECK_NAME.fullmatch(name):
        raise UsageError(f"{name!r} is no valid name. Use up to 50 lowercase letters, digits, _ and -, a letter first.")
    if (kind := db.fetch_row("osmq.finding_kinds", kind=name)) and kind["stage"] != "checks":
        raise UsageError(f"{name} is a kind of the stage {kind['stage']}. Choose another name.")
    if not query.strip() or "\0" in query:
        raise OsmqError(f"the check {name} is not added: it holds no SQL text.")
    comment_lines = takewhile(lambda line: line.startswith("--"), query.strip().splitlines())
    description = " ".join(line.lstrip("- ") for line in comment_lines) or f"The check {name} returns this object."
    with db.acquire_write_lock():
        try:
            rows = execute_check(db, get_analyst_url(db), query)
            with db.transaction():
                db.execute_script("checks/add_check", name=name, query=query, description=description)
                store_check_rows(db, name, rows)
                db.call_function("osmq_internal.publish_findings", "checks")
        except CheckError as error:
            raise OsmqError(f"the check {name} is not added: {error}") from error


def remove_check(db: Database, name: str) -> None:
    """Delete the check `name` and its findings. Their reviews stay."""
    with db.acquire_write_lock(), db.transaction():
        names = sorted(row["name"] for row in db.fetch_rows("osmq.checks"))
        if name not in names:
            raise OsmqError(f"there is no check {name}. The checks are: {', '.join(names) or 'none'}.")
        db.execute_script("checks/remove_check", name=name)
