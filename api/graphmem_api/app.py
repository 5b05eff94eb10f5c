"""The FastAPI app: the operations' routes, the explorer, and what operators ask."""

import asyncio
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST

from graphmem.backends.http import Spaces
from graphmem.backends.local import LocalBackend
from graphmem.core.errors import Error, StoreUnavailable
from graphmem.core.handle import BackendWithEmbedder
from graphmem.core.settings import Settings
from graphmem_api import explorer, routes
from graphmem_api.access import Gate, authorize
from graphmem_api.failures import ERROR_RESPONSES, handle_failures, log
from graphmem_api.json_schemas import for_generators
from graphmem_api.lanes import Lanes
from graphmem_api.limits import RateLimit
from graphmem_api.monitoring import Metrics, Monitor
from graphmem_api.watchers import Watchers

READY_SECONDS = 4


def create_app(
    backend: LocalBackend,
    settings: Settings,
    *,
    keys: Path,
    require_keys: bool,
    rate_limit: float,
    embedding: BackendWithEmbedder,
) -> FastAPI:
    """The service for every space of `backend`. It asks for API keys from when the file `keys` exists.

    Operations go through `embedding`, which is `backend` with an embedder above it.
    """
    # FastAPI's own pages of documentation would run a CDN's scripts at the origin of private data.
    app = FastAPI(
        title="graphmem",
        summary="Episodic graph memory",
        version="1",
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
    )
    metrics, lanes = Metrics(), Lanes()
    _add_probes(app, backend, metrics, lanes)
    operations = routes.router(embedding, authorize, settings, lanes, Watchers(backend, lanes))
    app.include_router(operations, responses=ERROR_RESPONSES)
    _add_space_list(app, backend)
    explorer.mount(app)
    handle_failures(app)
    _complete_openapi(app)
    app.add_middleware(Gate, keys=keys, require_keys=require_keys, rate=RateLimit(rate_limit))
    app.add_middleware(Monitor, metrics=metrics)
    return app


def _add_space_list(app: FastAPI, backend: LocalBackend) -> None:
    @app.get(
        "/v1/spaces",
        operation_id="list_spaces",
        summary="The spaces that hold something, of those that the key covers",
        responses=ERROR_RESPONSES,
    )
    def list_spaces(request: Request) -> Spaces:
        key = request.state.key
        return Spaces(spaces=[name for name in backend.spaces() if key is None or key.covers(name)])


def _add_probes(app: FastAPI, backend: LocalBackend, metrics: Metrics, lanes: Lanes) -> None:
    ping: asyncio.Future[bool] | None = None

    @app.get("/healthz", operation_id="healthz", summary="Whether the process answers")
    async def healthz() -> dict[str, str]:
        return {"status": "ok"}

    @app.get(
        "/readyz",
        operation_id="readyz",
        summary="Whether the store answers",
        responses={503: ERROR_RESPONSES[503]},
    )
    async def readyz() -> dict[str, str]:
        # One ping at a time, and outside the requests' threads, which a hung store may all be holding.
        nonlocal ping
        if ping is None or ping.done():
            ping = asyncio.create_task(asyncio.to_thread(_answers, backend))
        (done, _), has_room = await asyncio.gather(
            asyncio.wait([ping], timeout=READY_SECONDS), lanes.have_room(READY_SECONDS)
        )
        if not any(finished.result() for finished in done):
            raise StoreUnavailable("The store doesn't answer. The server's log says why.")
        if not has_room:
            raise StoreUnavailable(
                "All the threads for reads, or for writes, are busy or waiting for a lock."
            )
        return {"status": "ready"}

    @app.get(
        "/metrics",
        operation_id="metrics",
        summary="Prometheus metrics",
        response_class=Response,
        responses={200: {"content": {"text/plain": {}}}, 401: ERROR_RESPONSES[401]},
    )
    def exposition() -> Response:
        return Response(metrics.exposition(), media_type=CONTENT_TYPE_LATEST)


def _answers(backend: LocalBackend) -> bool:
    try:
        backend.ping()
    except Error as error:
        log.warning("%s", error)
        return False
    return True


def _complete_openapi(app: FastAPI) -> None:
    """Suits the OpenAPI document to generators, and adds the keys, which `Gate` checks before any route."""
    generate = app.openapi

    def openapi() -> dict[str, Any]:
        if app.openapi_schema:
            return app.openapi_schema
        for_generators(document := generate())
        document["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        document["security"] = [{"key": []}, {}]
        return document

    app.openapi = openapi  # type: ignore[method-assign]
