"""Composes SQL from identifiers and Python values."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from psycopg.sql import SQL, Composable, Identifier, Literal
from psycopg.types.json import Jsonb
lazy import shapely
lazy from sqlalchemy import Table

# A declared table, or the schema-qualified name of a view, a function or a temporary table.
type Relation = Table | str

SRID = 4326


def get_qualified_name(relation: Relation) -> str:
    return relation if isinstance(relation, str) else relation.fullname


def is_geometry(value: Any) -> bool:
    """Return whether `value` is a Shapely geometry, without importing Shapely."""
    return hasattr(value, "geom_type")


def adapt_value(value: Any) -> Any:
    """Convert a dict to jsonb, a Shapely geometry to hexadecimal EWKB, and a NumPy value to its Python type."""
    if isinstance(value, dict):
        return Jsonb(value)
    if is_geometry(value):
        return shapely.to_wkb(shapely.set_srid(value, SRID), hex=True, include_srid=True)
    return value.tolist() if hasattr(value, "tolist") else value


def compose_relation(relation: Relation, arguments: Sequence[Any] | None = None) -> Composable:
    """Compose the name of `relation` or, with `arguments`, a function call."""
    identifier = Identifier(*get_qualified_name(relation).split("."))
    if arguments is None:
        return identifier
    return SQL("{}({})").format(identifier, SQL(", ").join(map(compose_literal, arguments)))


def compose_literal(value: Any) -> Composable:
    """Compose `value`. An integer vector becomes an untyped array literal, since adapting each element is slow."""
    if getattr(value, "ndim", 0) == 1 and value.dtype.kind == "i":
        return Literal(f"{{{str(value.tolist())[1:-1]}}}")
    return Literal(adapt_value(value))


def compose_column_list(names: Iterable[str]) -> Composable:
    return SQL(", ").join(map(Identifier, names))


def compose_equality_filter(values: Mapping[str, Any]) -> Composable:
    conditions: list[Composable] = [
        SQL("{} = {}").format(Identifier(name), Literal(adapt_value(value))) for name, value in values.items()
    ]
    return SQL(" AND ").join(conditions or [SQL("TRUE")])
