"""Where the measured spaces are kept, and the servers that a run starts for itself."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import httpx

import graphmem
from benchmarks.speed import workload
from graphmem.engine.store.launcher import LocalNeo4j

HEAP, PAGE_CACHE = "1g", "1g"
SERVER_START_SECONDS = 120
WARM_SECONDS, LIGHT_CALLS = 40, 10


@dataclass(frozen=True)
class Site:
    """A space, in a file or on a Neo4j."""

    store: str
    space: str
    auth: tuple[str, str] | None = None

    @property
    def engine(self) -> str:
        return "neo4j" if self.auth else "sqlite"

    def open(self, **options: Any) -> graphmem.Memory:
        return graphmem.open(self.store, self.space, auth=self.auth, **options)

    def empty(self) -> None:
        if self.auth:
            with self.open() as mem:
                mem.erase()
        else:
            for suffix in ("", "-wal", "-shm"):
                Path(self.store + suffix).unlink(missing_ok=True)

    def driver(self) -> Any:
        import neo4j

        return neo4j.GraphDatabase.driver(
            self.store, auth=self.auth, telemetry_disabled=True, notifications_min_severity="OFF"
        )


def upcoming(mem: graphmem.Memory) -> Iterator[workload.Row]:
    """The workload, from where this space has got to. Its last observation is in the open frame."""
    return islice(workload.observations(), mem.episodes.count() + 1, None)


@contextmanager
def neo4j_server(home: Path, *, warm: bool = True) -> Iterator[tuple[str, tuple[str, str]]]:
    """The address and auth of a Neo4j that keeps its data in `home`."""
    server = LocalNeo4j(home)
    launch = server.up(bolt_port=_free_port(), browser_port=None, heap=HEAP, page_cache=PAGE_CACHE)
    try:
        if warm:
            _warm_up(Site(launch.uri, "warm-up", server.auth))
        yield launch.uri, server.auth
    finally:
        server.down()


def _warm_up(site: Site) -> None:
    """A JVM that has just started answers several times more slowly than one that has been working."""
    deadline, coming = time.monotonic() + WARM_SECONDS, workload.observations()
    with site.open() as mem:
        while time.monotonic() < deadline:
            mem.observe(**(seen := next(coming)))
            mem.recall(**workload.cue(seen))
            for _ in range(LIGHT_CALLS):
                mem.episodes.count()
        mem.erase()


@contextmanager
def graphmem_server(file: str, **settings: object) -> Iterator[tuple[str, int]]:
    """The URL and process id of `graphmem serve`."""
    port = _free_port()
    url = f"http://127.0.0.1:{port}"
    command = [sys.executable, "-m", "graphmem", "serve", "--store", file, "--port", str(port)]
    variables = {f"GRAPHMEM_{name.upper()}": str(value) for name, value in settings.items()}
    with (
        Path(file).with_suffix(".log").open("w") as log,
        subprocess.Popen(command, env=os.environ | variables, stdout=log, stderr=log) as server,
    ):
        try:
            deadline = time.monotonic() + SERVER_START_SECONDS
            while not _answers(url):
                if server.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"graphmem serve didn't start; see {log.name}")
                time.sleep(0.1)
            yield url, server.pid
        finally:
            server.terminate()


def _answers(url: str) -> bool:
    try:
        return httpx.get(f"{url}/healthz").is_success
    except httpx.TransportError:
        return False


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])
