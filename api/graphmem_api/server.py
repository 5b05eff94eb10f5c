"""Runs the app under uvicorn, in one process or several, and stops it cleanly."""

import logging
import multiprocessing
import os
import signal
import socket
import sys
import tempfile
import threading
import time
import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, closing
from pathlib import Path

import uvicorn
from fastapi import FastAPI
from pydantic import BaseModel

from graphmem.backends.embedding import EmbeddingBackend, with_embedder
from graphmem.backends.extracting import with_extractor
from graphmem.backends.local import LocalBackend
from graphmem.core.errors import Conflict, InvalidInput, StoreUnavailable
from graphmem.core.handle import Connection
from graphmem.core.operation import Scope
from graphmem.core.settings import Settings, settings_from
from graphmem.memory import DEFAULT_SPACE, Memory
from graphmem_api.access import is_loopback
from graphmem_api.app import create_app
from graphmem_api.cycles import maintaining
from graphmem_api.keys import KeyFile
from graphmem_api.monitoring import SHARED_METRICS_VARIABLE

log = logging.getLogger("graphmem.service")

OPTIONS_VARIABLE = "_GRAPHMEM_WORKER_OPTIONS"
DRAIN_SECONDS = 30
# Longer than clients and proxies keep a connection, so that it is never we who close one under a write.
KEEP_ALIVE_SECONDS = 75
# Loading a large space can keep a worker from answering uvicorn, which would take it for hung.
WORKER_SILENCE_SECONDS = 120
REOPEN_SECONDS = 1


class Options(BaseModel, frozen=True):
    store: str
    host: str
    port: int
    workers: int
    embedder: str | None
    keys: Path
    require_keys: bool
    rate_limit: float
    maintain: bool
    extractor: str | None = None


def serve(options: Options, beside: Callable[[Memory], AbstractContextManager[object]] | None = None) -> None:
    """Return after SIGTERM or SIGINT, once the requests under way are answered.

    `beside` is other work on the same store, which lasts as long as the server does.
    """
    _check(options)
    _start_logging()
    settings = settings_from(None)
    # uvicorn raises the signal again after draining, which by default would skip the clean-up below.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with ExitStack() as stack:
        backend = stack.enter_context(closing(LocalBackend(options.store, None, settings)))
        embedding = _with_models(backend, options)
        app: FastAPI | str
        if options.workers == 1:
            app = _app(backend, embedding, settings, options)
        else:
            os.environ[OPTIONS_VARIABLE] = options.model_dump_json()
            os.environ[SHARED_METRICS_VARIABLE] = stack.enter_context(tempfile.TemporaryDirectory())
            app = f"{__name__}:worker_app"
        memory = Memory(Connection(embedding, Scope(DEFAULT_SPACE, settings)))
        if options.maintain:
            stack.enter_context(maintaining(memory, backend.spaces))
        if beside:
            stack.enter_context(beside(memory))
        host = f"[{options.host}]" if ":" in options.host else options.host
        access = "to holders of API keys" if options.require_keys else "to this machine, without API keys"
        log.info("Serving %s at http://%s:%d/ %s", options.store, host, options.port, access)
        uvicorn.run(
            app,
            factory=isinstance(app, str),
            host=options.host,
            port=options.port,
            workers=options.workers,
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=DRAIN_SECONDS,
            timeout_worker_healthcheck=WORKER_SILENCE_SECONDS,
        )


def worker_app() -> FastAPI:
    """uvicorn calls this in each of several workers."""
    _start_logging()
    threading.Thread(target=_end_with_parent, daemon=True).start()
    options = Options.model_validate_json(os.environ[OPTIONS_VARIABLE])
    settings = settings_from(None)
    while True:
        try:
            backend = LocalBackend(options.store, None, settings)
        except StoreUnavailable as error:
            # A worker that is replaced during an outage must not take the others down by failing to start.
            log.warning("%s", error)
            time.sleep(REOPEN_SECONDS)
        else:
            return _app(backend, _with_models(backend, options), settings, options)


def _with_models(backend: LocalBackend, options: Options) -> EmbeddingBackend:
    extracting = with_extractor(backend, options.extractor, lambda scope, text: scope.warnings.append(text))
    return with_embedder(extracting, options.embedder)


def _app(backend: LocalBackend, embedding: EmbeddingBackend, settings: Settings, options: Options) -> FastAPI:
    return create_app(
        backend,
        settings,
        keys=options.keys,
        require_keys=options.require_keys,
        rate_limit=options.rate_limit,
        embedding=embedding,
    )


def _check(options: Options) -> None:
    if options.store.lower().startswith(("http://", "https://")):
        raise InvalidInput("A server's store is a file or Neo4j, and not another server. Pass --store.")
    if options.store == ":memory:" and options.workers > 1:
        raise InvalidInput("Workers can't share :memory:. Use one worker, a file or Neo4j.")
    KeyFile(options.keys).all()
    if not options.require_keys and not is_loopback(options.host):
        raise InvalidInput(
            f"Without API keys the server binds to loopback only, and not to {options.host!r}. "
            f"Make a key first: graphmem keys create --space '*' --write --keys {options.keys}"
        )
    family = socket.AF_INET6 if ":" in options.host else socket.AF_INET
    try:
        socket.create_server((options.host, options.port), family=family).close()
    except OSError as error:
        raise Conflict(
            f"Can't listen on port {options.port} ({error.strerror}). Choose another with --port or --host."
        ) from error


def _end_with_parent() -> None:
    """A worker that outlived a killed server would keep its port from the next one."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)


def _start_logging() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s pid=%(process)d %(message)s")
    log.setLevel(logging.INFO)
    # FastAPI causes this one itself and hides it, but not where a model is built on first use, as ours are.
    warnings.filterwarnings("ignore", "The 'alias' attribute with value")
