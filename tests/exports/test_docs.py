"""The SQL in docs/."""

import re
from pathlib import Path

from osmq.db import Database, admin
from osmq.exports.sql_reference import render_sql_reference

DOCS_DIRECTORY = Path(__file__).parents[2] / "docs"


def test_recipes_run_as_analyst_and_return_rows(examples_db):
    recipes = re.findall(r"```sql\n(.*?)```", (DOCS_DIRECTORY / "recipes.md").read_text("utf-8"), re.DOTALL)

    assert recipes
    with Database(admin.get_role_url(examples_db, "analyst")) as analyst:
        for recipe in recipes:
            assert analyst.connection.execute(recipe).fetchall(), recipe


def test_render_sql_reference_matches_docs(db):
    hint = "python -m osmq.exports.sql_reference > docs/sql.md"

    assert (DOCS_DIRECTORY / "sql.md").read_text("utf-8") == render_sql_reference(db), hint
