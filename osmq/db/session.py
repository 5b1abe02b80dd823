"""A connection that executes SQL scripts, SQLAlchemy Core statements and small queries."""

import os
import socket
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from functools import cache
from typing import Any, Self

import psycopg
from psycopg.rows import dict_row
from psycopg.sql import SQL
from psycopg.types.json import Jsonb
lazy import sqlalchemy

from osmq import paths
from osmq.db.composition import Relation, adapt_value, compose_equality_filter, compose_relation

type Row = dict[str, Any]


class Session:
    """One connection in autocommit mode. Every method binds a dict as jsonb and a Shapely geometry as EWKB."""

    def __init__(self, url: str) -> None:
        self.url = url
        self.connection = psycopg.connect(
            url, autocommit=True, row_factory=dict_row, client_encoding="utf8", fallback_application_name="osmq"
        )
        self.execute_script("admin/configure_session")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.connection.close()

    def disconnect(self) -> None:
        """Break the connection from another thread. The server cancels its statement and rolls back."""
        with suppress(psycopg.Error, OSError):
            self.connection.cancel_safe()
            with socket.socket(fileno=os.dup(self.connection.fileno())) as duplicate:
                duplicate.shutdown(socket.SHUT_RDWR)

    def transaction(self) -> AbstractContextManager[psycopg.Transaction]:
        """Open a transaction, or a savepoint inside one. Nothing commits before the outermost block ends."""
        return self.connection.transaction()

    def execute_script(self, script: str, /, **parameters: Any) -> list[Row]:
        """Execute sql/TOPIC/scripts/NAME.sql, where `script` is "TOPIC/NAME". Return the last statement's rows."""
        return self._execute_sql(_read_script(script), parameters)

    def stream_script(self, script: str, /, **parameters: Any) -> Iterator[Row]:
        """Yield the rows of a script with one statement. The connection is busy until the iterator ends."""
        values = {name: adapt_value(value) for name, value in parameters.items()}
        return psycopg.ClientCursor(self.connection).stream(_read_script(script), values)

    def execute(self, statement: sqlalchemy.ClauseElement) -> list[Row]:
        """Execute a SQLAlchemy Core statement, and return its rows."""
        compiled: Any = statement.compile(dialect=_get_dialect(), compile_kwargs={"render_postcompile": True})
        json_names = {name for name, bind in compiled.binds.items() if isinstance(bind.type, sqlalchemy.JSON)}
        parameters = {
            name: Jsonb(value) if name in json_names and value is not None else value
            for name, value in compiled.params.items()
        }
        return self._execute_sql(str(compiled), parameters)

    def call_function(self, function: str, *arguments: Any) -> Any:
        """Return the value of a scalar function."""
        [row] = self.connection.execute(SQL("SELECT {} AS value").format(compose_relation(function, arguments)))
        return row["value"]

    def call_procedure(self, procedure: str, *arguments: Any) -> None:
        self.connection.execute(SQL("CALL {}").format(compose_relation(procedure, arguments)))

    def fetch_rows(self, source: Relation, arguments: Sequence[Any] | None = None, /, **filters: Any) -> list[Row]:
        """Return the rows of a relation, or of a function called with `arguments`, whose columns equal `filters`."""
        query = SQL("SELECT * FROM {} WHERE {}")
        relation = compose_relation(source, arguments)
        return self.connection.execute(query.format(relation, compose_equality_filter(filters))).fetchall()

    def fetch_row(self, source: Relation, arguments: Sequence[Any] | None = None, /, **filters: Any) -> Row | None:
        return next(iter(self.fetch_rows(source, arguments, **filters)), None)

    def _execute_sql(self, statements: str, parameters: dict[str, Any]) -> list[Row]:
        cursor = psycopg.ClientCursor(self.connection)
        cursor.execute(statements, {name: adapt_value(value) for name, value in parameters.items()} or None)
        while cursor.nextset():
            pass
        return cursor.fetchall() if cursor.description else []


def _read_script(script: str) -> str:
    topic, name = script.split("/")
    return (paths.SQL_DIRECTORY / topic / "scripts" / f"{name}.sql").read_text()


@cache
def _get_dialect() -> sqlalchemy.Dialect:
    return sqlalchemy.make_url("postgresql+psycopg://").get_dialect()()
