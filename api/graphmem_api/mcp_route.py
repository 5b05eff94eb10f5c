"""MCP over streamable HTTP. It keeps no sessions, so any worker can answer any request."""

import asyncio
import json
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from typing import Any

from fastapi import APIRouter, Request, Response
from starlette.requests import ClientDisconnect
from starlette.types import Message

from graphmem.core.errors import InvalidInput
from graphmem.core.handle import BackendWithEmbedder, Connection
from graphmem.core.operation import Scope
from graphmem.memory import Memory
from graphmem_api.lanes import Lanes
from graphmem_api.limits import MAX_BODY_BYTES, check_structure, read_body
from graphmem_api.monitoring import CLIENT_LEFT

_memory: ContextVar[Memory] = ContextVar("memory")


def add_mcp_route(
    routes: APIRouter,
    backend: BackendWithEmbedder,
    admitted: Callable[[Request, str], Scope],
    lanes: Lanes,
    **described: Any,
) -> None:
    @routes.post(
        "/mcp",
        name="mcp",
        operation_id="mcp",
        summary="One message of the Model Context Protocol",
        description="Needs read access. The tools that write need write access.",
        **described,
    )
    async def mcp(http: Request, space: str) -> Response:
        mem = Memory(Connection(backend, replace(admitted(http, space))))
        read_only = http.state.key is not None and http.state.key.access != "write"
        with lanes.place(space, "read") as place:
            try:
                body = await read_body(http, place.hold)
            except ClientDisconnect:
                return Response(status_code=CLIENT_LEFT)
            writes = await place.run(lambda: _writes(body)) and not read_only
        with lanes.place(space, "write" if writes else "read") as place:
            place.hold(len(body))
            # On a loop of its own, so that parsing and the tool hold one of this space's threads and no more.
            return await place.run(lambda: asyncio.run(_exchange(http, body, mem, read_only)))


def _writes(body: bytes) -> bool:
    """Whether the message calls a tool that writes. The SDK says what is wrong with a malformed one."""
    if find_spec("mcp") is None:
        raise InvalidInput(
            'this server lacks the extra `mcp`. In its clone of graphmem: pip install ".[mcp]"'
        )
    from graphmem_api.mcp import WRITING_TOOLS

    check_structure(body)
    with suppress(ValueError, LookupError, TypeError):
        return json.loads(body)["params"]["name"] in WRITING_TOOLS
    return False


@cache
def _server(read_only: bool) -> Any:
    from graphmem_api.mcp import create_server

    server = create_server(_memory.get, read_only=read_only)
    # This is how the SDK gives out the protocol's server beneath its own.
    server.streamable_http_app()
    return server.session_manager.app


async def _exchange(http: Request, body: bytes, mem: Memory, read_only: bool) -> Response:
    from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

    _memory.set(mem)
    received: asyncio.Queue[Message] = asyncio.Queue()
    sent: asyncio.Queue[Message] = asyncio.Queue()
    received.put_nowait({"type": "http.request", "body": body})
    # The key, the host and the origin have been checked, as for every route.
    manager = StreamableHTTPSessionManager(
        _server(read_only), json_response=True, stateless=True, max_request_body_size=MAX_BODY_BYTES
    )
    async with manager.run():
        await manager.handle_request(http.scope, received.get, sent.put)
    start, *parts = (sent.get_nowait() for _ in range(sent.qsize()))
    response = Response(b"".join(part.get("body", b"") for part in parts), start["status"])
    response.raw_headers = list(start["headers"])
    return response
