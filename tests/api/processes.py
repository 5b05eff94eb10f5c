"""`graphmem serve` as a process that a test can watch, kill and start again."""

import os
import signal
import subprocess
import time
from contextlib import suppress

import httpx
import psutil

from tests.neo4j_server import free_port
from tests.serving import COMMAND

PATIENCE_SECONDS = 120


def eventually(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


class Service:
    """It runs in `folder`, so that is where it looks for keys."""

    def __init__(self, folder, store, *arguments, auth=None):
        port = free_port()
        self.folder, self.store, self.url = folder, str(store), f"http://127.0.0.1:{port}"
        self.env = dict(os.environ)
        if auth:
            self.env |= {"NEO4J_USERNAME": auth[0], "NEO4J_PASSWORD": auth[1], "NEO4J_DATABASE": "neo4j"}
        self.http = httpx.Client(base_url=self.url, timeout=PATIENCE_SECONDS)
        self._command = [*COMMAND, "serve", "--store", self.store, "--port", str(port), *map(str, arguments)]
        self._log = folder / f"serve-{port}.log"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.http.close()
        self.kill()

    @property
    def log(self):
        return self._log.read_text()

    def start(self):
        with self._log.open("ab") as log:
            self.process = subprocess.Popen(
                self._command, cwd=self.folder, env=self.env, stdout=log, stderr=log, start_new_session=True
            )
        eventually(lambda: self.status("/healthz") or self.process.poll() is not None)
        assert self.process.poll() is None, self.log

    def status(self, path):
        with suppress(httpx.TransportError):
            return self.http.get(path).status_code
        return None

    def workers(self):
        children = psutil.Process(self.process.pid).children()
        return [child for child in children if "--multiprocessing-fork" in child.cmdline()]

    def kill(self):
        """SIGKILL, to the workers too."""
        if self.process.returncode is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
