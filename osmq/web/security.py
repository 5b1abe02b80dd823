"""Authentication, cross-site request checks, request size limits and security headers."""

import hashlib
import hmac
import ipaddress
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 5_000_000
TOKEN_REQUIRED_MESSAGE = (
    "this needs the token. Open the address that `osmq serve` printed, or send Authorization: Bearer TOKEN."
)
_PUBLIC_PATHS = ("/healthz", "/static/style.css", "/static/icon.svg")
_SIGN_IN_PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>osmq</title>
<meta name="viewport" content="width=device-width"><link rel="stylesheet" href="static/style.css">
<link rel="icon" href="static/icon.svg"><form class="sign-in"><h1>osmq</h1>{error}
<label>Enter this server's token <input name="token" type="password" autofocus required></label>
<button class="primary">Open the map</button></form></html>"""
_WRONG_TOKEN_HTML = '<p role="alert">That token is wrong. A random token changes whenever the server restarts.</p>'


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class SecurityMiddleware:
    """Rejects forbidden requests, and sets `request.state.is_authenticated` on the others.

    With `allow_anonymous`, a request that is addressed to loopback passes without the token. The page may
    connect to the origins of `external_urls`.
    """

    def __init__(self, app: ASGIApp, token: str, allow_anonymous: bool, external_urls: list[str]) -> None:
        self.app = app
        self.token = token
        self.allow_anonymous = allow_anonymous
        # All ports of a host share their cookies, so the cookie's name depends on the token.
        digest = hmac.new(token.encode(), b"osmq session", hashlib.sha256).hexdigest()
        self.cookie_name, self.cookie_value = f"osmq_{digest[:8]}", digest[8:]
        origins = " ".join(f"{parts.scheme}://{parts.netloc}" for parts in map(urlsplit, external_urls))
        self.response_headers = {
            "Content-Security-Policy": (
                f"default-src 'self'; connect-src 'self' {origins}; "
                "img-src 'self' data: blob:; worker-src blob:; frame-ancestors 'none'; base-uri 'none'; "
                "form-action 'self'"
            ),
            "Cross-Origin-Resource-Policy": "same-origin",
            "X-Content-Type-Options": "nosniff",
            # OpenStreetMap's tile servers require a Referer.
            "Referrer-Policy": "strict-origin",
            "Cache-Control": "private, no-cache",
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(self.response_headers)
            await send(message)

        response = self._intercept_request(Request(scope)) if scope["type"] == "http" else None
        await (response or self.app)(scope, receive, send_with_headers)

    def _intercept_request(self, request: Request) -> Response | None:
        """Return the response to send instead of the application's, or None."""
        path, headers = request.scope["path"], request.headers
        request.state.is_authenticated = self._is_authenticated(request)
        if request.method == "GET" and path in _PUBLIC_PATHS:
            return None
        is_page_request = request.method == "GET" and path == "/"
        if not is_page_request and _is_cross_site(headers):
            return _build_error_response(403, "other web sites may not use this server.")
        if is_page_request and "token" in request.query_params:
            return self._sign_in(request)
        if request.method == "POST" and path == "/api/sign-out":
            response = JSONResponse({})
            response.delete_cookie(self.cookie_name)
            return response
        if not request.state.is_authenticated:
            if not self.allow_anonymous or headers.get("authorization", "").lower().startswith("bearer"):
                if is_page_request:
                    return HTMLResponse(_SIGN_IN_PAGE.format(error=""), 401)
                return _build_error_response(401, TOKEN_REQUIRED_MESSAGE)
            # DNS rebinding: another site can resolve its own name to 127.0.0.1.
            if not is_loopback(_remove_port(headers.get("host", ""))):
                return _build_error_response(403, "a request under any name but localhost needs the token.")
        if "transfer-encoding" in headers:
            return _build_error_response(411, "send the body with a Content-Length.")
        if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
            return _build_error_response(413, f"the body is larger than {MAX_BODY_BYTES // 10**6} MB.")
        return None

    def _sign_in(self, request: Request) -> Response:
        """Exchange the query parameter `token` for a cookie, and remove it from the address."""
        if not _matches_secret(request.query_params["token"].strip(), self.token):
            return HTMLResponse(_SIGN_IN_PAGE.format(error=_WRONG_TOKEN_HTML), 401)
        response = RedirectResponse(".", 303)
        is_https = request.headers.get("x-forwarded-proto", request.scope["scheme"]) == "https"
        response.set_cookie(self.cookie_name, self.cookie_value, httponly=True, samesite="lax", secure=is_https)
        return response

    def _is_authenticated(self, request: Request) -> bool:
        scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
        has_token = scheme.lower() == "bearer" and _matches_secret(credentials.strip(), self.token)
        return has_token or _matches_secret(request.cookies.get(self.cookie_name, ""), self.cookie_value)


def _is_cross_site(headers: Headers) -> bool:
    """Browsers send Sec-Fetch-Site to loopback and over HTTPS, and Origin with every POST. Programs send neither."""
    if fetch_site := headers.get("sec-fetch-site"):
        return fetch_site not in ("same-origin", "none")
    return "origin" in headers and headers["origin"].partition("://")[2] != headers.get("host")


def _remove_port(host: str) -> str:
    return host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]


def _matches_secret(candidate: str, secret: str) -> bool:
    return hmac.compare_digest(candidate.encode(), secret.encode())


def _build_error_response(status_code: int, message: str) -> Response:
    return JSONResponse({"error": message}, status_code, {"WWW-Authenticate": "Bearer"} if status_code == 401 else None)
