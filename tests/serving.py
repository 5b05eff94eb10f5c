"""The real command line, in a process of its own."""

import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager

import httpx

from tests.neo4j_server import free_port

COMMAND = [sys.executable, "-m", "graphmem"]


def run(*arguments, **options):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, encoding="utf-8", timeout=300, **options
    )


@contextmanager
def serving(store, *arguments):
    """`graphmem serve` on a free port of loopback. Yields its URL."""
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    with tempfile.TemporaryFile() as log:
        command = [*COMMAND, "serve", "--store", str(store), "--port", str(port), *map(str, arguments)]
        server = subprocess.Popen(command, stdout=log, stderr=log)
        try:
            deadline = time.monotonic() + 120
            while not _answers(url):
                if server.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise RuntimeError(f"the server didn't start:\n{log.read().decode()}")
                time.sleep(0.1)
            yield url
        finally:
            server.terminate()
            server.wait(30)


def _answers(url):
    try:
        return httpx.get(f"{url}/healthz").is_success
    except httpx.TransportError:
        return False
