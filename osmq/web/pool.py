"""The server's connection pools."""

import psycopg
from psycopg.rows import dict_row
from psycopg_pool import ConnectionPool

from osmq.db import Database, Row

type Pool = ConnectionPool[psycopg.Connection[Row]]

_CHECKOUT_TIMEOUT_SECONDS = 30
# The pool's retry delay doubles until this timeout. A short one lets the next request find a restarted database.
_RECONNECT_TIMEOUT_SECONDS = 4


class PooledDatabase(Database):
    """A `Database` on a connection that belongs to a pool."""

    def __init__(self, url: str, connection: psycopg.Connection[Row]) -> None:
        self.url = url
        self.connection = connection


def create_pool(url: str, max_size: int) -> Pool:
    """Return a pool that is not open yet."""

    def configure_connection(connection: psycopg.Connection[Row]) -> None:
        db = PooledDatabase(url, connection)
        db.execute_script("admin/configure_session")
        db.execute_script("publish/configure_web_session")

    def check_connection(connection: psycopg.Connection[Row]) -> None:
        try:
            ConnectionPool.check_connection(connection)
        except psycopg.OperationalError:
            # A restart breaks all connections, and the pool would wait longer after each one that it tries.
            pool.drain()
            raise

    pool: Pool = ConnectionPool(
        url,
        kwargs={
            "autocommit": True,
            "row_factory": dict_row,
            "client_encoding": "utf8",
            "fallback_application_name": "osmq",
        },
        min_size=1,
        max_size=max_size,
        open=False,
        configure=configure_connection,
        check=check_connection,
        timeout=_CHECKOUT_TIMEOUT_SECONDS,
        reconnect_timeout=_RECONNECT_TIMEOUT_SECONDS,
    )
    return pool
