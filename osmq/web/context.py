"""The state, parameter types and response class that the routes share."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Annotated, Any

import orjson
from fastapi import Depends, Path, Request, Response

from osmq.db import Database
from osmq.web.jobs import Job, JobRunner
from osmq.web.pool import Pool, PooledDatabase

MAX_ID = 2**63 - 1


@dataclass(frozen=True)
class AppContext:
    database_url: str
    pool: Pool
    # It has one connection, because the tag recommender caches its models per connection.
    recommender_pool: Pool
    job_runner: JobRunner
    reviewer: str
    tile_url: str
    imagery_url: str
    # Whether the current request carries the token.
    is_authenticated: bool = False

    @contextmanager
    def get_connection(self, timeout_seconds: float | None = None) -> Iterator[Database]:
        """Check out a connection. It reads personal data only if the request is authenticated."""
        with self.pool.connection(timeout_seconds) as connection:
            db = PooledDatabase(self.database_url, connection)
            hide_private_data = "off" if self.is_authenticated else "on"
            db.call_function("pg_catalog.set_config", "osmq.hide_private_data", hide_private_data, False)
            yield db

    def get_latest_job(self) -> Job | None:
        """A job's message can contain personal data, so it is empty unless the request is authenticated."""
        job = self.job_runner.latest_job
        return replace(job, message="") if job and not self.is_authenticated else job


async def _get_context(request: Request) -> AppContext:
    return replace(request.app.state.context, is_authenticated=request.state.is_authenticated)


type Context = Annotated[AppContext, Depends(_get_context)]
type PathId = Annotated[int, Path(ge=0, le=MAX_ID)]


class JsonResponse(Response):
    """Routes construct it themselves, because FastAPI's encoding of a list takes longer than the query."""

    media_type = "application/json"

    def render(self, content: Any) -> bytes:
        return orjson.dumps(content, default=float, option=orjson.OPT_SERIALIZE_NUMPY)
