"""The backend that sends operations to a graphmem server, and rebuilds its results and errors."""

import json
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, cast
from urllib.parse import quote, unquote

import httpx
from pydantic import BaseModel, TypeAdapter
from pydantic_core import from_json

from graphmem.backends import server_feed
from graphmem.core.errors import (
    Error,
    Forbidden,
    InvalidInput,
    NotFound,
    OutcomeUnknown,
    RateLimited,
    StoreUnavailable,
    TooLarge,
    Unauthorized,
    error_type,
)
from graphmem.core.operation import SETTINGS_HEADER, TIMEZONE_HEADER, WARNING_HEADER, Operation, Q, R, Scope
from graphmem.core.values import check_api_key
from graphmem.episodic.watching.schema import WATCH

# An answer can take long: a server's first call on a large space loads its index.
TIMEOUT = httpx.Timeout(300, connect=3)
# Shorter than the server's, so that a write is never sent down a connection that it is closing.
KEEP_ALIVE_SECONDS = 2
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError)
# What it means when a proxy answers in the server's place.
_REFUSALS: dict[int, tuple[type[Error], str]] = {
    401: (Unauthorized, "it wants credentials of its own"),
    403: (Forbidden, "it doesn't allow this caller or this request"),
    407: (Unauthorized, "it wants credentials of its own"),
    413: (TooLarge, "send smaller batches, or raise its limit on a body's size"),
    429: (RateLimited, "wait, then retry"),
}
# Of its other refusals, only these can pass. Some proxies answer 404 while the server behind them restarts.
_PASSING = (404, 408, 421, 425)


class Spaces(BaseModel):
    """The answer to GET /v1/spaces."""

    spaces: list[str]


class HttpBackend:
    def __init__(self, url: str, api_key: str | None) -> None:
        check_api_key(api_key, "the API key")
        try:
            address = httpx.URL(url)
        except httpx.InvalidURL as error:
            raise InvalidInput(f"bad server address: {error}") from None
        if "/v1/spaces" in address.path:
            raise InvalidInput("give the server's address without /v1/spaces/…, and the space's name apart")
        self._where = str(address.copy_with(userinfo=b"")).rstrip("/")
        self._http = httpx.Client(
            base_url=address,
            headers={"Authorization": f"Bearer {api_key}"} if api_key else {},
            timeout=TIMEOUT,
            limits=httpx.Limits(keepalive_expiry=KEEP_ALIVE_SECONDS),
        )

    def call(self, operation: Operation[Q, R], scope: Scope, request: Q) -> R:
        path, in_path = f"/v1/spaces/{_segment(scope.space)}/{operation.path}", None
        if "{id}" in path:
            path, in_path = path.replace("{id}", _segment(cast(Any, request).id)), {"id"}
        options: dict[str, Any] = {"headers": _headers(scope)}
        if operation.verb == "GET":
            options["params"] = request.model_dump(mode="json", exclude=in_path, exclude_none=True)
        else:
            options["content"] = request.model_dump_json(exclude=in_path, exclude_unset=True)
            options["headers"]["Content-Type"] = "application/json"
        if operation.name == WATCH.name:
            opening = self._http.build_request("GET", path, timeout=server_feed.TIMEOUT, **options)
            refused, lost = partial(self._failure, writes=False), partial(self._lost, may_have_landed=False)
            return cast(R, server_feed.EventFeed(self._http, opening, refused, lost))
        if operation.streams:
            return cast(R, self._items(operation, path, **options))
        try:
            body = self._send(operation.verb, path, operation.access == "write", **options)
        except NotFound:
            if operation.gets_one:
                return cast(R, None)
            raise
        return self._parsed(operation.adapter, body)

    def spaces(self) -> list[str]:
        """Those that the key covers."""
        return self._parsed(TypeAdapter(Spaces), self._send("GET", "/v1/spaces", writes=False)).spaces

    def close(self) -> None:
        self._http.close()

    def _parsed(self, adapter: TypeAdapter[R], body: bytes | bytearray) -> R:
        try:
            # Twice as quick as `validate_json`, which builds each part anew for a validator in Python.
            return adapter.validate_python(from_json(body))
        except ValueError:
            raise StoreUnavailable(f"{self._where} doesn't answer like a graphmem server") from None

    def _items(self, operation: Operation[Q, R], path: str, **options: Any) -> Iterator[R]:
        with self._answer(operation.verb, path, writes=False, **options) as response:
            # Not `iter_lines`, which also splits at characters that JSON's strings may hold.
            line = bytearray()
            for chunk in response.iter_bytes():
                *ends, rest = chunk.split(b"\n")
                for end in ends:
                    yield self._parsed(operation.adapter, line + end)
                    line.clear()
                line += rest

    def _send(self, verb: str, path: str, writes: bool, **options: Any) -> bytes:
        with self._answer(verb, path, writes, **options) as response:
            if warning := response.headers.get(WARNING_HEADER):
                warnings.warn(unquote(warning), stacklevel=2)
            return response.read()

    @contextmanager
    def _answer(self, verb: str, path: str, writes: bool, **options: Any) -> Iterator[httpx.Response]:
        if self._http.is_closed:
            raise InvalidInput("the store is closed; call graphmem.open again")
        try:
            with self._http.stream(verb, path, **options) as response:
                if not response.is_success:
                    response.read()
                    raise self._failure(response, writes)
                yield response
        except (httpx.InvalidURL, httpx.UnsupportedProtocol) as error:
            raise InvalidInput(f"bad request to {self._where}: {error}") from None
        except httpx.RequestError as error:
            cause = str(error) or type(error).__name__
            if isinstance(error, httpx.ProxyError) and cause[:3].isdecimal():
                # It refused a tunnel, and the cause is its status line.
                raise self._from_proxy(httpx.Response(int(cause[:3])), writes=False) from error
            raise self._lost(cause, writes and not isinstance(error, _NEVER_SENT)) from error

    def _failure(self, response: httpx.Response, writes: bool) -> Error:
        try:
            details = dict(response.json()["error"])
            code = details.pop("code")
            failure = error_type(code)(details.pop("message"), **details)
        except (ValueError, KeyError, TypeError):
            return self._from_proxy(response, writes)
        # Some gateways' errors have the shape of ours. A newer server's have a code in words, and an id.
        ours = failure.code == code or (isinstance(code, str) and "x-request-id" in response.headers)
        return failure if ours else self._from_proxy(response, writes)

    def _from_proxy(self, response: httpx.Response, writes: bool) -> Error:
        """A proxy, or some other program, answered. Only what can pass with time says to retry."""
        status = response.status_code
        if response.is_server_error or status in _PASSING:
            return self._lost(f"status {status}", writes and response.is_server_error)
        kind, advice = _REFUSALS.get(status, (InvalidInput, "check the address, and the proxy's rules"))
        if target := response.is_redirect and response.headers.get("location", ""):
            # It isn't followed, since the key and the data would go wherever it points.
            moved = target.partition("?")[0].partition("/v1/spaces")[0] or "/"
            advice = f"it redirects to {moved!r:.200}; if that is the server, open that address"
        return kind(f"a proxy or another program at {self._where} answered {status}: {advice}")

    def _lost(self, cause: str, may_have_landed: bool) -> Error:
        if may_have_landed:
            return OutcomeUnknown(f"lost {self._where} during a write ({cause}); resend with the same id")
        return StoreUnavailable(
            f"can't reach a graphmem server at {self._where} ({cause}); check it, then retry"
        )


def _segment(text: str) -> str:
    """A segment of dots would otherwise mean a folder."""
    return quote(text, safe="") if text.strip(".") else text.replace(".", "%2E")


def _headers(scope: Scope) -> dict[str, str]:
    headers = {} if scope.timezone is None else {TIMEZONE_HEADER: scope.timezone}
    if scope.settings.model_fields_set:
        headers[SETTINGS_HEADER] = json.dumps(scope.settings.model_dump(mode="json", exclude_unset=True))
    return headers
