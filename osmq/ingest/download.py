"""HTTP downloads, verified against the publisher's checksum and cached."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urljoin, urlsplit

import requests
from filelock import FileLock
from requests.adapters import HTTPAdapter, Retry

from osmq import __version__, paths
from osmq.errors import OsmqError
from osmq.progress import ProgressCallback, log_message, show_progress

COOKIE_VARIABLE = "OSMQ_GEOFABRIK_COOKIE"
GEOFABRIK_INTERNAL_URL = "https://osm-internal.download.geofabrik.de/"
# Three retries, after the server's Retry-After or else after 0, 2 and 4 seconds.
RETRY = Retry(
    3,
    connect=1,
    status_forcelist=(429, 500, 502, 503, 504),
    backoff_factor=1,
    raise_on_status=False,
    retry_after_max=120,
)

_HEADERS = {"User-Agent": f"osmq/{__version__}"}
_TIMEOUT_SECONDS = 10, 120  # Connect, read.
_CHUNK_BYTES = 2**20
_CONDITIONAL_HEADERS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
_COOKIE_HINT = f"Get one with Geofabrik's oauth_cookie_client.py, and set {COOKIE_VARIABLE} to its output."


class NotFoundError(OsmqError):
    """The server answered 404 or 410."""


class AuthenticationError(OsmqError):
    """The cookie for Geofabrik's internal server is missing, malformed or expired."""


class _UnreachableError(OsmqError):
    """The connection failed or timed out."""


class _GeofabrikAdapter(HTTPAdapter):
    """Adds the cookie to requests for Geofabrik's internal server.

    A session selects the adapter anew for each redirect, so no other host or scheme receives the cookie.
    """

    def send(self, request: requests.PreparedRequest, *args: Any, **kwargs: Any) -> requests.Response:
        host = urlsplit(GEOFABRIK_INTERNAL_URL).hostname
        cookie = os.environ.get(COOKIE_VARIABLE, "").strip()
        if not cookie:
            raise AuthenticationError(
                f"{host} requires a login cookie, and {COOKIE_VARIABLE} is not set. {_COOKIE_HINT}"
            )
        if not re.fullmatch(r"[\w-]+=[ -~]+", cookie, re.ASCII):
            raise AuthenticationError(f"{COOKIE_VARIABLE} is not one line of the form NAME=VALUE. {_COOKIE_HINT}")
        request = request.copy()
        request.headers["Cookie"] = cookie
        response = super().send(request, *args, **kwargs)
        # The server answers an invalid cookie with a redirect to the OpenStreetMap login, or with its own login page.
        location = urljoin(str(request.url), response.headers["Location"]) if response.is_redirect else None
        if response.status_code in (401, 403) or (location and not location.startswith(GEOFABRIK_INTERNAL_URL)):
            response.close()
            raise AuthenticationError(
                f"{host} rejected the cookie in {COOKIE_VARIABLE}; it may have expired. {_COOKIE_HINT}"
            )
        return response


def download_cached(url: str) -> Path:
    """Return a cached file with the content and the file name of `url`. Unchanged content is not transferred again."""
    directory = _get_cache_directory() / hashlib.sha256(url.encode()).hexdigest()[:16]
    directory.mkdir(parents=True, exist_ok=True)
    directory.chmod(0o700)  # Reports and traces are personal data.
    path = directory / (re.sub(r"[^\w.-]", "_", _get_file_name(url)).lstrip(".") or "download")
    with FileLock(directory / ".lock"):
        (directory / ".url").write_text(url)
        try:
            _refresh_cached_file(url, path)
        except _UnreachableError as error:
            if not path.exists():
                raise
            log_message(f"Using the {path.name} that was downloaded earlier: {error}")
    return path


def get_source_url(path: Path) -> str | None:
    """Return the URL from which `download_cached` wrote `path`, or None for any other file."""
    url_path = path.parent / ".url"
    return url_path.read_text() if path.parent.parent == _get_cache_directory() and url_path.is_file() else None


def download_file(url: str, path: Path, max_bytes: int | None = None) -> Path:
    """Write the content of `url` to `path` and return `path`, without a cache or a progress bar."""
    with _open_url(url) as response:
        _save_response(response, path, lambda _: None, max_bytes)
    return path


def _get_cache_directory() -> Path:
    return paths.get_home_directory() / "downloads"


def _get_file_name(url: str) -> str:
    return unquote(urlsplit(url).path).rpartition("/")[2]


@contextmanager
def _open_url(url: str, headers: dict[str, str] | None = None) -> Iterator[requests.Response]:
    """Yield the streamed response. Errors name the file and the host, but not the URL, which may contain a key."""
    name, host = _get_file_name(url), urlsplit(url).hostname
    try:
        with requests.Session() as session:
            for prefix in ("http://", "https://"):
                session.mount(prefix, HTTPAdapter(max_retries=RETRY))
            session.mount(GEOFABRIK_INTERNAL_URL, _GeofabrikAdapter(max_retries=RETRY))
            with session.get(
                url, headers=_HEADERS | (headers or {}), stream=True, timeout=_TIMEOUT_SECONDS
            ) as response:
                if not response.ok:
                    error_type = NotFoundError if response.status_code in (404, 410) else OsmqError
                    raise error_type(f"{host} answered {response.status_code} for {name}.")
                if response.headers.get("Content-Type", "").startswith("text/html"):
                    raise OsmqError(f"{host} sent a web page instead of {name}. Check the URL; it may need a login.")
                yield response
    except (requests.ConnectionError, requests.Timeout) as error:
        raise _UnreachableError(f"cannot reach {host} for {name}.") from error
    except requests.RequestException as error:
        raise OsmqError(f"the download of {name} was interrupted ({type(error).__name__}). Try again.") from error


def _refresh_cached_file(url: str, path: Path) -> None:
    metadata_path = path.with_name(".record")
    metadata = json.loads(metadata_path.read_text() or "{}") if path.exists() and metadata_path.exists() else {}
    expected_checksum = _fetch_checksum(url)
    if expected_checksum and expected_checksum == metadata.get("md5"):
        return
    partial_path = path.with_name(".partial")
    with _open_url(url, {} if expected_checksum else metadata.get("conditions")) as response:
        if response.status_code == requests.codes.not_modified:
            return
        try:
            with show_progress(f"Downloading {path.name}", int(response.headers.get("Content-Length", 0))) as advance:
                checksum = _save_response(response, partial_path, advance)
            if expected_checksum and checksum != expected_checksum:
                raise OsmqError(f"{path.name} does not match its published checksum. Try again in a few minutes.")
            partial_path.replace(path)
        finally:
            partial_path.unlink(missing_ok=True)
    conditions = {
        condition: response.headers[validator]
        for validator, condition in _CONDITIONAL_HEADERS.items()
        if validator in response.headers
    }
    metadata_path.write_text(json.dumps({"md5": checksum, "conditions": conditions}))


def _fetch_checksum(url: str) -> str | None:
    """Return the MD5 digest that Geofabrik and the planet server publish as NAME.md5, or None."""
    url_parts = urlsplit(url)
    try:
        with _open_url(url_parts._replace(path=f"{url_parts.path}.md5").geturl()) as response:
            match = re.match(rb"([0-9a-fA-F]{32})(\s|$)", next(response.iter_content(64), b""))
    except _UnreachableError, AuthenticationError:
        raise
    except OsmqError:
        return None
    return match[1].decode().lower() if match else None


def _save_response(
    response: requests.Response, path: Path, advance: ProgressCallback, max_bytes: int | None = None
) -> str:
    """Write the body of `response` to `path`, and return its MD5 digest."""
    checksum = hashlib.md5(usedforsecurity=False)
    with path.open("wb") as file:
        for chunk in response.iter_content(_CHUNK_BYTES):
            file.write(chunk)
            checksum.update(chunk)
            advance(len(chunk))
            if max_bytes and file.tell() > max_bytes:
                raise OsmqError(f"{path.name} exceeds the limit of {max_bytes:,} bytes.")
    return checksum.hexdigest()
