"""A small web server with fault injection."""

import hashlib
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class StubRequestHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        content, fault = server.files.get(self.path), server.faults.get(self.path)
        if content is None or isinstance(fault, int):
            return self.send_error(fault or 404)
        etag = f'"{hashlib.md5(content).hexdigest()}"'
        is_unchanged = self.headers["If-None-Match"] == etag
        self.send_response(304 if is_unchanged else 200)
        self.send_header("ETag", etag)
        self.send_header("Content-Type", "text/html" if fault == "html" else "application/octet-stream")
        self.send_header("Content-Length", str(len(content) + (fault == "cut")))
        self.end_headers()
        if not is_unchanged:
            server.served.append(self.path)
            self.wfile.write(content)
        return None

    def log_message(self, *_):
        pass


@contextmanager
def run_stub_server():
    """`files` maps paths to bytes; `faults` maps them to a status, "cut" or "html"; `served` lists what was sent."""
    with ThreadingHTTPServer(("127.0.0.1", 0), StubRequestHandler) as server:
        server.files, server.faults, server.served = {}, {}, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
