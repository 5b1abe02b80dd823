"""osmq serve."""

import os
import re
import secrets
from contextlib import suppress
from typing import Annotated

import typer

from osmq.cli.app import app
from osmq.cli.findings import get_login_name
from osmq.errors import UsageError
from osmq.progress import log_message
lazy from osmq.db import connect
lazy from osmq.web.app import create_app, create_listener, create_server
lazy from osmq.web.security import is_loopback

OSM_TILE_URL = "https://tile.openstreetmap.org/{z}/{x}/{y}.png"
ESRI_IMAGERY_URL = "https://server.arcgisonline.com/ArcGIS/rest/services/World_Imagery/MapServer/tile/{z}/{y}/{x}"
_MIN_TOKEN_LENGTH = 12
_WILDCARD_TO_LOOPBACK = {"0.0.0.0": "127.0.0.1", "::": "::1"}


@app.command("serve")
def run_server(
    context: typer.Context,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 selects any free port.")] = 8000,
    host: Annotated[
        str, typer.Option(help="On any address but loopback, every request needs the token.")
    ] = "127.0.0.1",
    tile_url: Annotated[
        str,
        typer.Option(
            envvar="OSMQ_TILE_URL", metavar="URL", help="The background tiles that the page offers to switch on."
        ),
    ] = OSM_TILE_URL,
    imagery_url: Annotated[
        str,
        typer.Option(
            envvar="OSMQ_IMAGERY_URL", metavar="URL", help="The aerial tiles that the page offers to switch on."
        ),
    ] = ESRI_IMAGERY_URL,
) -> None:
    """Serve the web map and its API."""
    for option, url in (("--tile-url", tile_url), ("--imagery-url", imagery_url)):
        if not re.fullmatch(r"https?://[A-Za-z0-9.:\[\]-]+/\S*\{z\}\S*", url):
            raise UsageError(f"{option} is {url}, but takes an address such as {OSM_TILE_URL}")
    configured_token = os.environ.get("OSMQ_TOKEN", "").strip()
    if configured_token and not (len(configured_token) >= _MIN_TOKEN_LENGTH and configured_token.isascii()):
        raise UsageError(
            f"OSMQ_TOKEN needs {_MIN_TOKEN_LENGTH} or more ASCII characters. Unset it to get a random token."
        )
    token = configured_token or secrets.token_urlsafe(24)
    with connect(context.obj) as db:
        database_url = db.url
    with create_listener(host, port) as listener:
        # A configured token is long-lived, so it stays out of logs.
        query = "" if configured_token else f"?token={token}"
        print(f"http://{_format_host(host)}:{listener.getsockname()[1]}/{query}", flush=True)
        token_hint = ", and enter OSMQ_TOKEN" if configured_token else ""
        log_message(f"Open that address in a browser{token_hint}. Ctrl-C stops the server.")
        allow_anonymous = is_loopback(host) and not configured_token
        web_app = create_app(database_url, get_login_name(), tile_url, token, allow_anonymous, imagery_url)
        with suppress(KeyboardInterrupt):
            create_server(web_app).run([listener])


def _format_host(host: str) -> str:
    host = _WILDCARD_TO_LOOPBACK.get(host, host)
    return f"[{host}]" if ":" in host else host
