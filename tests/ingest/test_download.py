import hashlib
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from osmq.errors import OsmqError
from osmq.ingest import download
from osmq.ingest.download import COOKIE_VARIABLE, AuthenticationError, download_cached, download_file, get_source_url

EXTRACT_PATH = "/europe/isle-of-man-latest.osm.pbf"
COOKIE = 'gf_download_oauth="login|2018-04-12|made-up=="'


@pytest.fixture(autouse=True)
def temporary_home(tmp_path, monkeypatch):
    monkeypatch.setenv("OSMQ_HOME", str(tmp_path))


def publish_extract(stub_server, content):
    checksum_line = f"{hashlib.md5(content).hexdigest()}  name\n".encode()
    stub_server.files |= {EXTRACT_PATH: content, f"{EXTRACT_PATH}.md5": checksum_line}
    return stub_server.url + EXTRACT_PATH


def test_download_cached_transfers_each_version_once(stub_server):
    url = publish_extract(stub_server, b"first")
    contents = [download_cached(url).read_bytes() for _ in range(2)]
    publish_extract(stub_server, b"second")
    contents.append(download_cached(url).read_bytes())

    assert contents == [b"first", b"first", b"second"]
    assert stub_server.served.count(EXTRACT_PATH) == 2


def test_download_cached_uses_etag_without_checksum(stub_server):
    stub_server.files[EXTRACT_PATH] = b"first"

    assert [download_cached(stub_server.url + EXTRACT_PATH).read_bytes() for _ in range(2)] == [b"first"] * 2
    assert stub_server.served.count(EXTRACT_PATH) == 1


@pytest.mark.parametrize(
    ("fault", "message"),
    [(None, "checksum"), ("cut", "interrupted"), ("html", "web page"), (429, "429"), (500, "500"), (404, "404")],
)
def test_download_cached_keeps_previous_file_after_failure(stub_server, fault, message):
    url = publish_extract(stub_server, b"first")
    path = download_cached(url)
    publish_extract(stub_server, b"second")
    stub_server.files[EXTRACT_PATH], stub_server.faults[EXTRACT_PATH] = b"damaged", fault

    with pytest.raises(OsmqError, match=message):
        download_cached(url)
    assert path.read_bytes() == b"first"

    publish_extract(stub_server, b"second")
    stub_server.faults.clear()
    assert download_cached(url).read_bytes() == b"second"


def test_download_file_rejects_content_above_max_bytes(stub_server, tmp_path):
    with pytest.raises(OsmqError, match="limit of 3 bytes"):
        download_file(publish_extract(stub_server, b"first"), tmp_path / "extract", max_bytes=3)


def test_get_source_url_knows_only_cached_files(stub_server, tmp_path):
    url = publish_extract(stub_server, b"first")
    (tmp_path / ".url").write_text(url)

    assert get_source_url(download_cached(url)) == url
    assert get_source_url(tmp_path / "local.json") is None


class CookieRecordingHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.received_cookies.append(self.headers["Cookie"])
        location = self.server.redirects.get(self.path)
        self.send_response(302 if location else self.server.status)
        if location:
            self.send_header("Location", location)
        self.end_headers()
        self.wfile.write(b"content")

    def log_message(self, *_):
        pass


@contextmanager
def run_recording_server():
    with HTTPServer(("127.0.0.1", 0), CookieRecordingHandler) as server:
        server.received_cookies, server.redirects, server.status = [], {}, 200
        server.url = f"http://127.0.0.1:{server.server_port}/"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def internal_server(monkeypatch):
    """A loopback server that stands in for Geofabrik's internal one."""
    with run_recording_server() as server:
        monkeypatch.setattr(download, "GEOFABRIK_INTERNAL_URL", server.url)
        monkeypatch.setenv(COOKIE_VARIABLE, f"{COOKIE}\n")
        yield server


@pytest.fixture
def other_server():
    with run_recording_server() as server:
        yield server


def test_download_file_sends_cookie_to_internal_server_across_its_own_redirects(internal_server, tmp_path):
    internal_server.redirects["/latest"] = "/dated"

    assert download_file(f"{internal_server.url}latest", tmp_path / "file").read_bytes() == b"content"
    assert internal_server.received_cookies == [COOKIE, COOKIE]


def test_download_file_sends_no_cookie_to_other_server(internal_server, other_server, tmp_path):
    other_server.redirects["/mirror"] = f"{internal_server.url}file"

    download_file(f"{other_server.url}mirror", tmp_path / "file")

    assert (other_server.received_cookies, internal_server.received_cookies) == ([None], [COOKIE])


def test_download_file_sends_no_cookie_without_tls(internal_server, monkeypatch, tmp_path):
    monkeypatch.setattr(download, "GEOFABRIK_INTERNAL_URL", internal_server.url.replace("http:", "https:"))

    download_file(f"{internal_server.url}file", tmp_path / "file")

    assert internal_server.received_cookies == [None]


def test_download_file_reports_login_redirect_as_expired_cookie(internal_server, other_server, tmp_path):
    internal_server.redirects["/file"] = f"{other_server.url}authorize"

    with pytest.raises(AuthenticationError, match=f"{COOKIE_VARIABLE}; it may have expired") as error:
        download_file(f"{internal_server.url}file", tmp_path / "file")

    assert other_server.received_cookies == []
    assert "made-up" not in str(error.value)


def test_download_cached_reports_status_403_as_expired_cookie(internal_server):
    internal_server.status = 403

    with pytest.raises(AuthenticationError, match="expired"):
        download_cached(f"{internal_server.url}file")


@pytest.mark.parametrize(
    ("cookie", "message"), [("", "is not set"), ("made-up", "NAME=VALUE"), ("a=made-up\nb=c", "NAME=VALUE")]
)
def test_download_cached_rejects_missing_or_malformed_cookie(internal_server, monkeypatch, cookie, message):
    monkeypatch.setenv(COOKIE_VARIABLE, cookie)

    with pytest.raises(AuthenticationError, match=message) as error:
        download_cached(f"{internal_server.url}file")

    assert internal_server.received_cookies == []
    assert "made-up" not in str(error.value)
