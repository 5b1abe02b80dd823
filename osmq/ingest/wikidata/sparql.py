"""A sequential SPARQL client that identifies its user, caches responses and obeys Retry-After."""

import gzip
import hashlib
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from pathlib import Path
from time import sleep, time
from urllib.parse import urlsplit

import orjson
import requests

from osmq import __version__, paths
from osmq.errors import OsmqError, UsageError
from osmq.progress import log_message, show_progress

# Values by variable name. A literal's language tag is in NAME_language.
type Row = dict[str, str]
type QueryBuilder[Value] = Callable[[Sequence[Value]], str]

# Wikidata's service allows 30 errors per minute.
ERROR_DELAY_SECONDS = 2.5
_CACHE_TTL_SECONDS = 30 * 86_400
_MAX_RESPONSE_BYTES = 256 << 20
_CHUNK_BYTES = 1 << 20
_DEFAULT_RETRY_DELAY_SECONDS = 60
_MAX_RETRY_DELAY_SECONDS = 600
_MAX_ATTEMPTS = 5
_MAX_CONSECUTIVE_FAILURES = 12
_CONNECT_TIMEOUT_SECONDS = 10
# The service cancels a query after 60 seconds.
_READ_TIMEOUT_SECONDS = 75
_CONTACT = re.compile(r"[!-~]{1,100}@[!-~]{1,100}|https?://[!-~]{1,200}")
_TIMEOUT_MESSAGE = re.compile(rb"timed? ?out", re.IGNORECASE)
_RESUME_HINT = "The responses so far are cached; try again later, or name another service with --endpoint."


class _QueryFailedError(Exception):
    """The query timed out or its response is too large, so a smaller query may succeed."""


class SparqlClient:
    def __init__(self, url: str, contact: str) -> None:
        if not url.lower().startswith(("http://", "https://")):
            raise UsageError(f"--endpoint is {url!r}, but must be the http:// or https:// URL of a SPARQL service.")
        if not _CONTACT.fullmatch(contact.strip()):
            raise UsageError(
                f"--contact is {contact!r}, but Wikidata's query service requires your e-mail address or web page. "
                "It is sent with each query."
            )
        self._url, self._host = url, urlsplit(url).hostname
        self._headers = {
            "User-Agent": f"osmq/{__version__} ({contact.strip()})",
            "Accept": "application/sparql-results+json",
        }
        self._consecutive_failure_count = 0
        self.request_count = self.cache_hit_count = self.failed_value_count = 0

    def select_rows[Value](
        self, title: str, build_query: QueryBuilder[Value], values: Sequence[Value], batch_size: int
    ) -> Iterator[Row]:
        """Yield the rows of `build_query(batch)` for all batches of `values`. A batch that fails is bisected."""
        if not values:
            return
        with show_progress(title, len(values)) as advance:
            for start in range(0, len(values), batch_size):
                yield from self._select_batch(build_query, values[start : start + batch_size])
                advance(batch_size)

    def _select_batch[Value](self, build_query: QueryBuilder[Value], values: Sequence[Value]) -> list[Row]:
        query = build_query(values)
        cache_path = get_cache_directory() / hashlib.sha256(f"{self._url} {query}".encode()).hexdigest()
        with suppress(OSError, EOFError, ValueError):
            if time() - cache_path.stat().st_mtime < _CACHE_TTL_SECONDS:
                rows: list[Row] = orjson.loads(gzip.decompress(cache_path.read_bytes()))
                self.cache_hit_count += 1
                return rows
        previous_failed_count = self.failed_value_count
        try:
            rows = self._send_query(query)
            self._consecutive_failure_count = 0
        except _QueryFailedError as error:
            self._consecutive_failure_count += 1
            if self._consecutive_failure_count >= _MAX_CONSECUTIVE_FAILURES:
                raise OsmqError(f"{self._host} keeps failing ({error}). {_RESUME_HINT}") from error
            sleep(ERROR_DELAY_SECONDS)
            if not (middle := len(values) // 2):
                self.failed_value_count += 1
                return []
            rows = self._select_batch(build_query, values[:middle]) + self._select_batch(build_query, values[middle:])
        if self.failed_value_count == previous_failed_count:
            cache_path.parent.mkdir(parents=True, exist_ok=True)
            cache_path.write_bytes(gzip.compress(orjson.dumps(rows), 3))
        return rows

    def _send_query(self, query: str) -> list[Row]:
        for _ in range(_MAX_ATTEMPTS):
            self.request_count += 1
            try:
                with requests.post(
                    self._url,
                    {"query": query},
                    headers=self._headers,
                    timeout=(_CONNECT_TIMEOUT_SECONDS, _READ_TIMEOUT_SECONDS),
                    stream=True,
                    allow_redirects=False,
                ) as response:
                    if response.status_code not in (429, 503):
                        return self._parse_response(response)
                    retry_after = response.headers.get("Retry-After", "")
                    # QLever reports a query timeout with the status for rate limiting.
                    if not retry_after and _TIMEOUT_MESSAGE.search(_read_body(response)):
                        raise _QueryFailedError("the query timed out")
            except (requests.ReadTimeout, requests.exceptions.ChunkedEncodingError) as error:
                raise _QueryFailedError("the response was interrupted") from error
            except requests.RequestException as error:
                raise OsmqError(f"cannot reach {self._host}. {_RESUME_HINT}") from error
            if (delay := _parse_retry_delay(retry_after)) > _MAX_RETRY_DELAY_SECONDS:
                break
            log_message(f"{self._host} is rate limiting; retrying in {delay:.0f} s.")
            sleep(delay)
        raise OsmqError(f"{self._host} is busy, and requests a delay of {delay:.0f} s. {_RESUME_HINT}")

    def _parse_response(self, response: requests.Response) -> list[Row]:
        if response.status_code >= 500 or response.status_code in (408, 413):
            raise _QueryFailedError(f"status {response.status_code}")
        if response.is_redirect:
            raise OsmqError(f"the service has moved. Try --endpoint {response.headers['Location'][:200]}")
        if response.status_code != 200 or "json" not in response.headers.get("Content-Type", ""):
            raise OsmqError(f"{self._host} gave no SPARQL results (status {response.status_code}). Check --endpoint.")
        try:
            return [_parse_binding(binding) for binding in orjson.loads(_read_body(response))["results"]["bindings"]]
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            # A query that times out while its response is being sent has status 200.
            raise _QueryFailedError("the response is incomplete") from error


def get_cache_directory() -> Path:
    return paths.get_home_directory() / "downloads" / "sparql"


def format_literal(text: str, language: str) -> str:
    """Quote `text` with JSON's escapes. SPARQL expands \\u before parsing, so backslashes and controls are removed."""
    sanitized_text = re.sub(r"[\\\x00-\x1f]", " ", text)
    return f"{orjson.dumps(sanitized_text).decode()}@{language}"


def _read_body(response: requests.Response) -> bytearray:
    body = bytearray()
    for chunk in response.iter_content(_CHUNK_BYTES):
        body += chunk
        if len(body) > _MAX_RESPONSE_BYTES:
            raise _QueryFailedError(f"the response exceeds {_MAX_RESPONSE_BYTES >> 20} MB")
    return body


def _parse_binding(binding: dict[str, dict[str, str]]) -> Row:
    row = {name: term["value"].replace("\0", "") for name, term in binding.items()}
    return row | {f"{name}_language": term["xml:lang"] for name, term in binding.items() if "xml:lang" in term}


def _parse_retry_delay(retry_after: str) -> float:
    """Return the seconds that a Retry-After header requests, as a number or as a date."""
    if retry_after.strip().isdecimal():
        return float(retry_after)
    try:
        return max((parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds(), 0)
    except ValueError, TypeError:
        return _DEFAULT_RETRY_DELAY_SECONDS
