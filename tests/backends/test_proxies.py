"""What the client makes of a proxy that answers in the server's place."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import graphmem


class Proxy(BaseHTTPRequestHandler):
    """It lets `open` pass, and gives every write the server's `reply`."""

    def do_GET(self):
        self.answer(200, b'{"space": "default", "format": 1, "timezone": null, "embedder": null}')

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.answer(*self.server.reply)

    def answer(self, status, body):
        self.send_response(status)
        self.send_header("Location", f"https://memory.example{self.path}?token=secret")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def proxy():
    with HTTPServer(("127.0.0.1", 0), Proxy) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        with graphmem.open(f"http://127.0.0.1:{server.server_port}") as mem:
            yield server, mem
        server.shutdown()


@pytest.mark.parametrize("body", [b"<html>No</html>", b'{"error": {"code": 7, "message": "No"}}'])
@pytest.mark.parametrize(
    ("status", "kind", "said"),
    [
        (301, graphmem.InvalidInput, "redirects to 'https://memory.example';"),
        (308, graphmem.InvalidInput, "redirects to 'https://memory.example';"),
        (400, graphmem.InvalidInput, "answered 400"),
        (401, graphmem.Unauthorized, "credentials"),
        (403, graphmem.Forbidden, "doesn't allow"),
        (413, graphmem.TooLarge, "smaller batches"),
        (408, graphmem.StoreUnavailable, "retry"),
        (429, graphmem.RateLimited, "retry"),
        (502, graphmem.OutcomeUnknown, "resend"),
    ],
)
def test_only_what_can_pass_is_to_be_retried(proxy, body, status, kind, said):
    server, mem = proxy
    server.reply = status, body
    with pytest.raises(graphmem.Error) as caught:
        mem.observe(location="Hall")
    assert caught.type is kind and said in str(caught.value)
