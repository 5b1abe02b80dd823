"""The tables of the schema osmq_data, with one module per topic. Alembic generates migrations from them."""

import pkgutil
from functools import cache
from importlib import import_module
from typing import Any

from geoalchemy2 import Geometry
from psycopg.postgres import types
from sqlalchemy import ARRAY, Column, MetaData, Table, text
from sqlalchemy.dialects import postgresql
from sqlalchemy.types import TypeEngine

from osmq.db.composition import SRID

metadata = MetaData(schema="osmq_data")

TIMESTAMPTZ = postgresql.TIMESTAMP(timezone=True)
NOW = text("now()")


def declare_required(name: str, column_type: Any, *arguments: Any, **options: Any) -> Column[Any]:
    """Declare a NOT NULL column."""
    return Column(name, column_type, *arguments, nullable=False, **options)


def declare_key(name: str, column_type: Any, *arguments: Any, **options: Any) -> Column[Any]:
    """Declare a primary key column. It has no sequence unless `arguments` include an Identity."""
    return Column(name, column_type, *arguments, primary_key=True, **{"autoincrement": False, **options})


def declare_geometry(geometry_type: str) -> Geometry:
    """Declare a geometry type in EPSG:4326. Spatial indexes are declared explicitly."""
    return Geometry(geometry_type, SRID, spatial_index=False)


def load_metadata() -> MetaData:
    """Import every topic's module, and return the metadata with all tables."""
    for module in pkgutil.iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
    return metadata


@cache
def get_column_types(table: Table) -> dict[str, str]:
    """Return the pg_type name of each column of `table`, such as int8 or _text."""
    return {column.name: _get_type_name(column.type) for column in table.columns}


def _get_type_name(column_type: TypeEngine[Any]) -> str:
    if isinstance(column_type, ARRAY):
        return f"_{_get_type_name(column_type.item_type)}"
    if isinstance(column_type, Geometry):
        return "geometry"
    return types[column_type.compile(postgresql.dialect()).lower().partition(" collate")[0]].name
