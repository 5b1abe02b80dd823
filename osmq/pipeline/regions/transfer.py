"""The messages between the collecting database and a region. They travel through Dask, so no server needs a port."""

from collections.abc import Sequence
from compression import zstd
from dataclasses import dataclass, field
from datetime import datetime
from io import BytesIO
from shutil import copyfileobj
from typing import Any

from psycopg.sql import SQL

from osmq.db import Database, Row
from osmq.db.composition import compose_relation
from osmq.errors import OsmqError
from osmq.pipeline.regions.region_list import Region


class OutOfSyncError(OsmqError):
    """The region's database is not the source of the last collected result, so its request must include findings."""


@dataclass(frozen=True)
class RegionRequest:
    region: Region
    database_name: str
    # Those of the last collected result.
    sync_token: str | None
    data_date: datetime | None
    includes_findings: bool
    compressed_rows: bytes = field(repr=False)


@dataclass(frozen=True)
class RegionResult:
    sync_token: str
    # Whether `compressed_rows` has all rows, instead of those that changed since the request's sync_token.
    is_complete: bool
    compressed_rows: bytes = field(repr=False)
    # The columns data_date, counts and coverage of the region's map.
    map_values: Row
    # The columns name, query and description of its checks.
    checks: list[Row]
    # The failures of diffs, inputs and stages, which left the other results valid.
    errors: list[str]


def compress_rows(db: Database, function: str, arguments: Sequence[Any] = ()) -> bytes:
    """Return the rows of `function`, whose type is osmq_internal.region_row, in COPY's text format and Zstandard."""
    statement = SQL("COPY (SELECT * FROM {}) TO STDOUT").format(compose_relation(function, arguments))
    with BytesIO() as content:
        with zstd.open(content, "wb") as file, db.connection.cursor().copy(statement) as copy:
            for line in copy:
                file.write(line)
        return content.getvalue()


def receive_rows(db: Database, compressed_rows: bytes) -> None:
    """Store the result of `compress_rows` in pg_temp.received_rows, until the current transaction ends."""
    db.execute_script("regions/create_received_rows")
    with db.connection.cursor().copy("COPY pg_temp.received_rows FROM STDIN") as copy:
        if compressed_rows:
            copyfileobj(zstd.open(BytesIO(compressed_rows)), copy)
