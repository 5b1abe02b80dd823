"""Connections, tables, bulk transfer, batches, the embedded server, upgrades and backups."""

from osmq.db.connection import connect
from osmq.db.database import Columns, Database, Keys, rows_to_columns
from osmq.db.session import Row

__all__ = ["Columns", "Database", "Keys", "Row", "connect", "rows_to_columns"]
