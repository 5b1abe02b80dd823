"""Assembles the routes, static files and middleware, and serves them."""

import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import distribution
from pathlib import Path

import psycopg
import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from osmq import __version__
from osmq.errors import OsmqError
from osmq.exports.links import JOSM_URL
from osmq.web import export_api, feed, findings_api, learning_api, map_api, reports_api
from osmq.web.context import AppContext, Context, JsonResponse
from osmq.web.jobs import JobRunner
from osmq.web.pool import create_pool
from osmq.web.security import SecurityMiddleware

_MAX_CONNECTION_COUNT = 8
_HEALTH_CHECK_TIMEOUT_SECONDS = 10
_STATIC_DIRECTORY = Path(__file__).with_name("static")


def create_app(
    database_url: str, reviewer: str, tile_url: str, token: str, allow_anonymous: bool, imagery_url: str = ""
) -> FastAPI:
    """With `allow_anonymous`, requests to loopback without the `token` are served, but get no personal data."""
    pool, recommender_pool = create_pool(database_url, _MAX_CONNECTION_COUNT), create_pool(database_url, 1)
    job_runner = JobRunner(database_url)

    @asynccontextmanager
    async def manage_lifespan(_: FastAPI) -> AsyncIterator[None]:
        with pool, recommender_pool:
            yield
            job_runner.terminate_job()

    app = FastAPI(
        title="osmq",
        version=__version__,
        lifespan=manage_lifespan,
        openapi_url="/api/openapi.json",
        # These two pages would load their scripts from the internet.
        docs_url=None,
        redoc_url=None,
    )
    app.state.context = AppContext(database_url, pool, recommender_pool, job_runner, reviewer, tile_url, imagery_url)
    for module in (export_api, feed, findings_api, learning_api, map_api, reports_api):
        app.include_router(module.router)
    app.add_api_route("/", lambda: FileResponse(_STATIC_DIRECTORY / "index.html"), include_in_schema=False)
    app.add_api_route("/healthz", check_health)
    app.mount("/static", StaticFiles(directory=_STATIC_DIRECTORY))
    # Importing the package would load pandas.
    app.mount("/maplibre", StaticFiles(directory=str(distribution("maplibre").locate_file("maplibre/srcjs"))))
    for error_type in (HTTPException, RequestValidationError, OsmqError, psycopg.Error, UnicodeEncodeError):
        app.add_exception_handler(error_type, _handle_error)
    app.add_middleware(GZipMiddleware, compresslevel=1)
    external_urls = [url for url in (tile_url, imagery_url, JOSM_URL) if url]
    app.add_middleware(SecurityMiddleware, token=token, allow_anonymous=allow_anonymous, external_urls=external_urls)
    return app


def create_listener(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (while")[0]
        raise OsmqError(f"cannot listen on {host} port {port}: {cause}. Choose another --host or --port.") from error
    # asyncio does not set this on a socket that it is passed, and each response body would wait 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def create_server(app: FastAPI) -> uvicorn.Server:
    # An access log would record the token in the first request's URL.
    return uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False, ws="none", server_header=False))


def check_health(context: Context) -> JsonResponse:
    """Succeeds if the database responds. It needs no token."""
    with context.pool.connection(_HEALTH_CHECK_TIMEOUT_SECONDS):
        return JsonResponse({"status": "ok"})


def _handle_error(_: Request, error: Exception) -> JsonResponse:
    status_code, message, headers = 400, str(error), None
    match error:
        case HTTPException():
            status_code, message, headers = error.status_code, error.detail, error.headers
        case RequestValidationError():
            message = "; ".join(f"{'.'.join(map(str, item['loc']))}: {item['msg']}" for item in error.errors()[:5])
        case psycopg.errors.LockNotAvailable():
            status_code, message = 409, "a load or a refresh holds the write lock. Try again when it has finished."
        case psycopg.OperationalError():
            status_code, message = 503, "the database does not respond. `osmq status` starts it, or says why not."
        case psycopg.Error():
            status_code = 400 if isinstance(error, psycopg.DataError) else 500
            message = f"the database says: {error.diag.message_primary or error}"
    return JsonResponse({"error": message.encode(errors="replace").decode()}, status_code, headers)
