"""Alembic's entry point. osmq passes in a connection whose transaction holds the whole upgrade."""

from alembic import context
lazy from geoalchemy2 import alembic_helpers

lazy from osmq.db.tables import load_metadata

options = {}
if context.config.attributes.get("compares_tables"):
    options = {
        "target_metadata": load_metadata(),
        "include_schemas": True,
        "include_name": lambda name, object_type, _: object_type != "schema" or name == "osmq_data",
        "render_item": alembic_helpers.render_item,
    }
context.configure(connection=context.config.attributes["connection"], version_table_schema="osmq_data", **options)
context.run_migrations()
