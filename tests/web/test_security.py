import pytest

from tests.web.server import AUTHORIZATION, TOKEN, create_client


@pytest.fixture
def strict_client(session_sample):
    with create_client(session_sample.db, allow_anonymous=False) as client:
        client.base_url = "http://maps.example.invalid"
        yield client


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.invalid:8000"},
        {"Host": "127.0.0.1.example.invalid"},
        {"Origin": "http://example.invalid"},
        {"Origin": "http://localhost:3000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_middleware_refuses_other_site(session_client, headers):
    assert session_client.get("/api/findings", headers=headers).status_code == 403
    assert session_client.post("/api/reviews", json={}, headers=headers).status_code == 403


def test_middleware_allows_link_to_page_but_no_frame(session_client):
    response = session_client.get("/", headers={"Sec-Fetch-Site": "cross-site", "Host": "[::1]:8000"})

    assert "frame-ancestors 'none'" in response.raise_for_status().headers["Content-Security-Policy"]


def test_middleware_refuses_large_body(session_client):
    assert session_client.post("/api/reviews", content=b" " * 5_000_001).status_code == 413


def test_middleware_refuses_wrong_token_on_loopback(session_client):
    assert session_client.get("/api/findings", headers={"Authorization": "Bearer wrong"}).status_code == 401
    assert session_client.get("/?token=wrong").status_code == 401


def test_middleware_without_anonymous_access_needs_token_except_for_health(strict_client):
    paths = ("/", "/?token=wrong", "/?token=ü", "/api/findings", "/tiles/base/0/0/0", "/api/openapi.json")

    assert {strict_client.get(path).status_code for path in paths} == {401}
    assert strict_client.get("/healthz").json() == {"status": "ok"}
    assert "/api/reviews" in strict_client.get("/api/openapi.json", headers=AUTHORIZATION).json()["paths"]


def test_sign_in_exchanges_token_for_cookie(strict_client):
    response = strict_client.get(f"/?token={TOKEN}").raise_for_status()

    assert TOKEN not in f"{response.url} {strict_client.cookies}"
    assert strict_client.get("/api/region").json()["is_authenticated"]


def test_sign_in_with_wrong_token_has_message(strict_client):
    assert "token is wrong" in strict_client.get("/?token=wrong").text
    assert "token is wrong" not in strict_client.get("/").text


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_sign_in_behind_tls_proxy_sets_secure_cookie(strict_client, scheme):
    response = strict_client.get(f"/?token={TOKEN}", headers={"X-Forwarded-Proto": scheme}, follow_redirects=False)

    assert ("; Secure" in response.headers["Set-Cookie"]) == (scheme == "https")


def test_sign_out_deletes_cookie(strict_client):
    strict_client.get(f"/?token={TOKEN}").raise_for_status()

    strict_client.post("/api/sign-out").raise_for_status()

    assert strict_client.get("/api/region").status_code == 401
