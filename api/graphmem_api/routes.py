"""One typed route for each declared operation. Routes hold no logic."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from inspect import Parameter, Signature
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Body, Path, Query, Request, Response
from fastapi.responses import JSONResponse
from fastapi.routing import APIRoute
from pydantic import BaseModel, create_model
from starlette.requests import ClientDisconnect

from graphmem.backends.local import operations
from graphmem.core import models
from graphmem.core.errors import InvalidInput, NotFound
from graphmem.core.handle import BackendWithEmbedder, Connection
from graphmem.core.operation import (
    SETTINGS_HEADER,
    TIMEZONE_HEADER,
    WARNING_HEADER,
    Operation,
    Scope,
)
from graphmem.core.settings import Settings, settings_from
from graphmem.core.times import zone_named
from graphmem.core.values import SPACE_PATTERN, space_name
from graphmem.episodic.watching.schema import WATCH
from graphmem_api.answers import JSON_LINES, answer
from graphmem_api.bodies import needs_body, parse_body
from graphmem_api.lanes import Lanes
from graphmem_api.limits import read_body
from graphmem_api.mcp_route import add_mcp_route
from graphmem_api.monitoring import CLIENT_LEFT
from graphmem_api.sharing import SHARING, Sharing
from graphmem_api.watchers import Watchers

Authorize = Callable[[Request, str, str], None]

_BUSIEST = {"recall", "observe"}
_SHARED = {
    "http": Request,
    "space": Annotated[str, Path(json_schema_extra={"pattern": f"^{SPACE_PATTERN}$"})],
}
# Read by hand, which is quicker than a dependency, and so described by hand.
_HEADERS = [
    {
        "name": name,
        "in": "header",
        "required": False,
        "schema": {"type": "string"},
        "description": description,
    }
    for name, description in {
        TIMEZONE_HEADER: "The time zone of a space that has stored none, such as Europe/Madrid.",
        SETTINGS_HEADER: "A JSON object of settings that replace the server's for this call.",
    }.items()
]


class _RouteWithBody(APIRoute):
    """FastAPI describes its body, but would read and validate it on the event loop, before any check."""

    def get_route_handler(self) -> Callable[[Request], Any]:
        async def handle(http: Request) -> Any:
            return await self.endpoint(http, **http.path_params)

        return handle


def router(
    backend: BackendWithEmbedder, authorize: Authorize, settings: Settings, lanes: Lanes, watchers: Watchers
) -> APIRouter:
    """`authorize(request, space, access)` raises if the caller may not go on."""
    routes = APIRouter(prefix="/v1/spaces/{space}")

    @lru_cache(maxsize=256)
    def scope_of(space: str, timezone: str | None, overrides: str | None) -> Scope:
        zone_named(timezone)
        return Scope(space_name(space), _with_overrides(settings, overrides), timezone)

    def admitted(http: Request, space: str, access: str = "read") -> Scope:
        authorize(http, space, access)
        return scope_of(space, http.headers.get(TIMEZONE_HEADER), http.headers.get(SETTINGS_HEADER))

    # Routes are tried in turn. A path that ends in an id matches anything after it, so those go last.
    for operation in sorted(operations(), key=lambda op: ("{id}" in op.path, op.name not in _BUSIEST)):
        described: dict[str, Any] = {
            "name": operation.name,
            "operation_id": operation.name,
            "summary": operation.summary,
            "description": f"Needs {operation.access} access.",
            "openapi_extra": {"parameters": _HEADERS},
        }
        if operation is WATCH:
            watchers.add_route(routes, admitted, **described)
            continue
        routes.add_api_route(
            "/" + operation.path.replace("{id}", "{id:path}"),
            _endpoint(operation, backend, admitted, lanes),
            methods=[operation.verb],
            route_class_override=APIRoute if operation.verb == "GET" else _RouteWithBody,
            response_model=None if operation.streams else operation.response,
            response_class=Response if operation.streams else JSONResponse,
            responses={200: {"content": {JSON_LINES: {}}}} if operation.streams else None,
            **described,
        )
    add_mcp_route(routes, backend, admitted, lanes, openapi_extra={"parameters": _HEADERS})
    return routes


def _endpoint(
    operation: Operation[Any, Any],
    backend: BackendWithEmbedder,
    admitted: Callable[[Request, str, str], Scope],
    lanes: Lanes,
) -> Callable[..., Any]:
    model = _fields_model(operation)

    def run(http: Request, scope: Scope, fields: Any, id: str | None) -> Response:
        if id is not None:
            fields = operation.request(id=id, **(fields.model_dump(exclude_unset=True) if fields else {}))
        request = operation.request() if fields is None else fields
        scope = replace(scope)
        if isinstance(request, Sharing) and request.shared:
            names = [name for name in dict.fromkeys(request.shared) if name != scope.space]
            others = [Connection(backend, replace(admitted(http, name, "read"))) for name in names]
            result = SHARING[operation][1](Connection(backend, scope), others, request)
        else:
            result = backend.call(operation, scope, request)
        if result is None and operation.gets_one:
            raise NotFound(f"space {scope.space!r} has nothing at {operation.path.format(**dict(request))!r}")
        response = answer(operation, result)
        if scope.warnings:
            response.headers[WARNING_HEADER] = quote(scope.warnings[0], errors="replace")
        return response

    async def endpoint(http: Request, space: str, fields: Any = None, id: str | None = None) -> Response:
        scope = admitted(http, space, operation.access)
        with lanes.place(space, operation.access) as place:
            if operation.verb == "GET":
                return await place.run(lambda: run(http, scope, fields, id))
            try:
                body, kind = await read_body(http, place.hold), http.headers.get("content-type", "")
            except ClientDisconnect:
                return Response(status_code=CLIENT_LEFT)
            return await place.run(lambda: run(http, scope, parse_body(body, kind, model), id))

    endpoint.__signature__ = _signature(operation, model)  # type: ignore[attr-defined]
    return endpoint


def _fields_model(operation: Operation[Any, Any]) -> type[BaseModel]:
    """The request without what its path gives, and with the other spaces that it may name."""
    model: type[BaseModel] = SHARING[operation][0] if operation in SHARING else operation.request
    if "{id}" not in operation.path:
        return model
    rest: dict[str, Any] = {n: (f.annotation, f) for n, f in model.model_fields.items() if n != "id"}
    return create_model(f"{model.__name__}Fields", __base__=models.Request, **rest)


def _signature(operation: Operation[Any, Any], model: Any) -> Signature:
    parameters = [Parameter(name, Parameter.KEYWORD_ONLY, annotation=kind) for name, kind in _SHARED.items()]
    if "{id}" in operation.path:
        parameters.append(Parameter("id", Parameter.KEYWORD_ONLY, annotation=str))
    if operation.verb == "GET":
        if model.model_fields:
            parameters.append(
                Parameter("fields", Parameter.KEYWORD_ONLY, annotation=Annotated[model, Query()])
            )
    else:
        needed = needs_body(model)
        content = model if needed else model | None
        body: Any = Annotated[content, Body()]
        default = Parameter.empty if needed else None
        parameters.append(Parameter("fields", Parameter.KEYWORD_ONLY, annotation=body, default=default))
    return Signature(parameters)


def _with_overrides(settings: Settings, header: str | None) -> Settings:
    if header is None:
        return settings
    try:
        overrides = json.loads(header)
    except (ValueError, RecursionError):
        overrides = None
    if not isinstance(overrides, dict):
        raise InvalidInput(f"the {SETTINGS_HEADER} header must be a JSON object")
    own = settings.model_dump(exclude_unset=True)
    for name, value in overrides.items():
        grouped = isinstance(value, dict) and isinstance(own.get(name), dict)
        own[name] = own[name] | value if grouped else value
    return settings_from(own)
