"""Renders the QGIS templates in sql/publish/templates/, and installs the views' default styles."""

from functools import cache
from typing import Any

from psycopg.rows import dict_row
lazy import jinja2

from osmq import paths
from osmq.db.session import Row, Session


def render_template(name: str, /, **variables: Any) -> str:
    return _get_environment().get_template(f"{name}.jinja").render(variables).strip()


def fetch_qgis_layers(db: Session) -> list[Row]:
    """Return the public views with geometry, the topmost layer first."""
    # The connection of an upgrade returns tuples by default.
    cursor = db.connection.cursor(row_factory=dict_row)
    return cursor.execute("SELECT * FROM osmq_internal.qgis_layers ORDER BY z_index DESC, view").fetchall()


def install_layer_styles(db: Session) -> None:
    styles = {layer["view"]: render_template("style.qml", layer=layer) for layer in fetch_qgis_layers(db)}
    db.call_procedure("osmq_internal.store_layer_styles", styles)


@cache
def _get_environment() -> jinja2.Environment:
    loader = jinja2.FileSystemLoader(paths.SQL_DIRECTORY / "publish" / "templates")
    return jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
