"""Every failure answers in one shape: `{"error": {"code": …, "message": …, …details}}`."""

import json
import logging
import re
from collections.abc import Mapping, Sequence
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from graphmem.core.errors import Error, InvalidInput, NotFound, StoreUnavailable, Unauthorized
from graphmem.core.validation import describe_problems

log = logging.getLogger("graphmem.service")

MAX_MESSAGE_CHARACTERS = 1_000


class Failure(BaseModel, extra="allow"):
    """`code` is for programs and `message` for people. Further fields depend on the code."""

    code: str
    message: str


class ErrorBody(BaseModel):
    error: Failure


ERROR_RESPONSES: dict[int | str, dict[str, Any]] = {
    status: {"model": ErrorBody, "description": description}
    for status, description in {
        401: "The API key is missing, wrong or revoked.",
        403: "The key doesn't allow this, or the request comes from a foreign host or origin.",
        404: "The space doesn't hold what the call needs.",
        409: "The call contradicts what is stored.",
        413: "The body is past the size limit.",
        422: "The input is wrong, or past a limit.",
        429: "The key is past its request rate.",
        503: "The store is unavailable (retry), or the outcome is unknown (resend with the same id).",
    }.items()
}


def respond(error: Error) -> Response:
    headers = {}
    if error.status == 401:
        headers["WWW-Authenticate"] = "Bearer"
    if error.status in (429, 503):
        headers["Retry-After"] = "1"
    return _response(error.status, {**error.details, "code": error.code, "message": str(error)}, headers)


def invalid_input(problems: Sequence[Mapping[str, Any]]) -> InvalidInput:
    return InvalidInput(describe_problems(problems)[:MAX_MESSAGE_CHARACTERS])


def handle_failures(app: FastAPI) -> None:
    @app.exception_handler(Error)
    async def refused(request: Request, error: Error) -> Response:
        if type(error) is Unauthorized:
            # The caller has been admitted, so it is the store that refuses the server's own password.
            error = StoreUnavailable(str(error))
        if error.status >= 500:
            log.warning("id=%s %s", request.state.request_id, error)
        return respond(error)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        problems = [_as_in_python(problem) for problem in error.errors()]
        return respond(invalid_input(problems))

    @app.exception_handler(HTTPException)
    async def unrouted(request: Request, error: HTTPException) -> Response:
        code = NotFound.code if error.status_code == 404 else InvalidInput.code
        message = f"{error.detail}. /openapi.json lists the routes and their methods."
        return _response(error.status_code, {"code": code, "message": message}, error.headers)


def _as_in_python(problem: Mapping[str, Any]) -> Mapping[str, Any]:
    """Fields are named without "query" before them."""
    if problem["loc"][0] == "query" and re.search(r":[\d.]+ \d\d:?\d\d$", str(problem.get("input"))):
        problem = {**problem, "msg": "in a query, write the + of a time's offset as %2B"}
    return {**problem, "loc": problem["loc"][1:] or problem["loc"]}


def _response(status: int, failure: dict[str, Any], headers: Mapping[str, str] | None) -> Response:
    # ASCII escapes, because a message may quote half a surrogate pair, which UTF-8 can't encode.
    body = json.dumps({"error": failure}, default=str)
    return Response(body, status, headers, media_type="application/json")
