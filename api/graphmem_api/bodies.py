"""A request's body as the request of its operation. It takes time, so it runs off the event loop."""

import json
from typing import Any

from pydantic import BaseModel, ValidationError

from graphmem.core.errors import InvalidInput
from graphmem.core.validation import problems_of
from graphmem_api.failures import invalid_input
from graphmem_api.limits import check_structure


def parse_body(body: bytes, content_type: str, model: type[BaseModel]) -> BaseModel:
    check_structure(body)
    value = _decoded(body, content_type) if body else None
    if value is None:
        if needs_body(model):
            raise InvalidInput("body: Field required")
        return model()
    try:
        return model.model_validate(value)
    except ValidationError as error:
        problems = [{**problem, "loc": problem["loc"] or ["body"]} for problem in problems_of(error)]
    raise invalid_input(problems)


def needs_body(model: type[BaseModel]) -> bool:
    return any(field.is_required() for field in model.model_fields.values())


def _decoded(body: bytes, content_type: str) -> Any:
    kind = content_type.partition(";")[0].strip().lower()
    if kind != "application/json" and not (kind.startswith("application/") and kind.endswith("+json")):
        raise InvalidInput("body: needs the header Content-Type: application/json")
    try:
        return json.loads(body)
    except json.JSONDecodeError as error:
        raise InvalidInput(f"body: is not JSON at character {error.pos} ({error.msg})") from None
    except ValueError:
        raise InvalidInput("The body can't be read. Send JSON in UTF-8.") from None
