"""What operators see of each request: an id, one line of log, and Prometheus metrics."""

import logging
import os
import re
import secrets
import time
from http import HTTPMethod

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest, multiprocess
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from graphmem.core.errors import Error
from graphmem.core.values import SPACE_PATTERN
from graphmem_api.failures import respond

log = logging.getLogger("graphmem.service")

SHARED_METRICS_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"
BUCKETS_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)
REQUEST_ID = re.compile(r"[A-Za-z0-9._-]{1,64}")
SPACE_NAME = re.compile(SPACE_PATTERN)
CLIENT_LEFT = 499


class Metrics:
    """Labelled by route and never by space, so they are bounded and tell no tenant of another."""

    def __init__(self) -> None:
        self._registry = CollectorRegistry()
        self.requests = Counter(
            "graphmem_requests", "Requests answered.", ["method", "route", "status"], registry=self._registry
        )
        self.seconds = Histogram(
            "graphmem_request_seconds",
            "Time to answer.",
            ["method", "route"],
            buckets=BUCKETS_SECONDS,
            registry=self._registry,
        )

    def exposition(self) -> bytes:
        """Of all workers together, whichever of them is asked."""
        if SHARED_METRICS_VARIABLE not in os.environ:
            return generate_latest(self._registry)
        registry = CollectorRegistry()
        multiprocess.MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
        return generate_latest(registry)


class Monitor:
    """The outermost layer, so it also sees refusals, and gives a fault of ours the common shape."""

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app = app
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        offered = Headers(scope=scope).get("x-request-id", "")
        request_id = offered if REQUEST_ID.fullmatch(offered) else secrets.token_hex(8)
        scope.setdefault("state", {})["request_id"] = request_id
        status, started = CLIENT_LEFT, time.perf_counter()

        async def stamped(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                stamps = [(b"x-request-id", request_id.encode()), (b"x-content-type-options", b"nosniff")]
                message["headers"] = [*message.get("headers", []), *stamps]
            await send(message)

        try:
            await self._app(scope, receive, stamped)
        except Exception:
            log.exception("id=%s failed", request_id)
            if status == CLIENT_LEFT:
                fault = Error(f"graphmem failed. The server's log has the cause, under id={request_id}.")
                await respond(fault)(scope, receive, stamped)
        finally:
            self._record(scope, request_id, status, time.perf_counter() - started)
        return None

    def _record(self, scope: Scope, request_id: str, status: int, seconds: float) -> None:
        # The route's template stands for the path and query, which may hold users' text or a misplaced key.
        route = getattr(scope.get("route"), "path", "-")
        method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "OTHER"
        self._metrics.requests.labels(method, route, status).inc()
        self._metrics.seconds.labels(method, route).observe(seconds)
        space = scope.get("path_params", {}).get("space", "")
        key = scope["state"].get("key")
        log.info(
            "id=%s %s %s status=%d ms=%.1f space=%s key=%s",
            request_id,
            method,
            route,
            status,
            seconds * 1000,
            space if SPACE_NAME.fullmatch(space) else "-",
            key.id if key else "-",
        )
