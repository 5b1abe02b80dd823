"""The SQL reference, from the database's comments: `python -m osmq.exports.sql_reference > docs/sql.md`."""

import json
import os
import sys
from itertools import groupby
from operator import itemgetter

from osmq.db import Database, connect

_INTRODUCTION = """# SQL reference

The views and functions in the schema `osmq`. They only ever gain columns, so build on these.
[Recipes](recipes.md) shows them in use.

This page is generated from the database's comments: `python -m osmq.exports.sql_reference > docs/sql.md`.
"""


def render_sql_reference(db: Database) -> str:
    lines = [_INTRODUCTION, "## Views"]
    for view, group in groupby(db.execute_script("publish/list_view_columns"), itemgetter("view")):
        columns = list(group)
        access_note = "" if columns[0]["is_shared"] else " Analysts cannot read it."
        lines += ["", f"### {view}", "", _escape_markdown(columns[0]["view_comment"]) + access_note, ""]
        lines += ["| Column | Type | Meaning |", "|---|---|---|"]
        for column in columns:
            lines.append(f"| `{column['name']}` | {column['type']} | {_escape_markdown(column['column_comment'])} |")
    lines += ["", "## Functions", "", "| Function | Returns | Meaning |", "|---|---|---|"]
    for function in db.execute_script("publish/list_functions"):
        comment = function["function_comment"]
        # A tile function's comment is TileJSON.
        comment = json.loads(comment)["description"] if comment.startswith("{") else comment
        signature = f"{function['name']}({function['arguments']})"
        lines.append(f"| `{signature}` | {function['result']} | {_escape_markdown(comment)} |")
    return "\n".join(lines) + "\n"


def _escape_markdown(comment: str) -> str:
    return " ".join(comment.split()).replace("|", r"\|").replace("*", r"\*").replace("<", r"\<")


if __name__ == "__main__":
    with connect(os.environ.get("OSMQ_DB", "osmq")) as database:
        sys.stdout.buffer.write(render_sql_reference(database).encode())
