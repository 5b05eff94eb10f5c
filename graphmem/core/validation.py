"""Validation errors: pydantic's, reworded to name their cause."""

import re
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from graphmem.core.errors import InvalidInput
from graphmem.core.values import PATTERN_RULES

_UNION_BRANCH = re.compile(r"(constrained-)?(str|int|float|bool)|(function-\w+|list|dict|literal)\[.*")
_CAUSES = {
    "extra_forbidden": "unknown field",
    "model_type": "must be a dict of fields",
    "string_unicode": "holds half a character (a lone surrogate)",
}
_SHOWN_PROBLEMS = 3
# Only unknown fields can be this many. Reading them all would take far longer than finding them did.
_READ_PROBLEMS = 1_000
_COLLECTIONS = ("list", "tuple", "set", "frozenset", "dict")


def stop_at_first_error(schema: Any) -> None:
    """Makes each collection in a pydantic schema give up at its first bad item, of what may be millions."""
    if isinstance(schema, dict):
        if schema.get("type") in _COLLECTIONS:
            schema["fail_fast"] = True
        for name, part in schema.items():
            # A field may have any name. Elsewhere, these two hold values and not schemas.
            if name not in ("default", "metadata") or not isinstance(schema.get("type"), str):
                stop_at_first_error(part)
    elif isinstance(schema, list | tuple):
        for part in schema:
            stop_at_first_error(part)


def problems_of(error: ValidationError) -> Sequence[Mapping[str, Any]]:
    if error.error_count() > _READ_PROBLEMS:
        return [
            {"type": "too_many", "loc": (), "msg": f"{error.error_count():,} fields are unknown or wrong"}
        ]
    return error.errors(include_url=False)


def describe_problems(problems: Sequence[Mapping[str, Any]]) -> str:
    """Pydantic's findings as one line. It quotes no input, which may be long or secret."""
    # A union has a problem for each of its alternatives.
    by_field = [list(same) for _, same in groupby(problems, _field)]
    parts = []
    for same in by_field[:_SHOWN_PROBLEMS]:
        first, *others = dict.fromkeys(map(_cause, same))
        cause = ", or ".join([first, *(other.removeprefix("Input should be ") for other in others)])
        parts.append(f"{field}: {cause}" if (field := _field(same[0])) else cause)
    more = len(by_field) - len(parts)
    line = "; ".join(parts) + (f"; and {more} more" if more else "")
    return line.encode(errors="backslashreplace").decode()


def _field(problem: Mapping[str, Any]) -> str:
    """Without the names that pydantic gives to a union's alternatives."""
    own = problem["type"] == "extra_forbidden"
    return ".".join(part for part in map(str, problem["loc"]) if own or not _UNION_BRANCH.fullmatch(part))


def _cause(problem: Mapping[str, Any]) -> str:
    cause = _CAUSES.get(problem["type"]) or PATTERN_RULES.get(problem.get("ctx", {}).get("pattern"))
    return cause or str(problem["msg"]).removeprefix("Value error, ")


def refusal(kind: type[BaseModel], error: ValidationError) -> InvalidInput:
    """After an unknown field, it lists the known ones."""
    problems = problems_of(error)
    message = describe_problems(problems)
    unknown = next((problem for problem in problems if problem["type"] == "extra_forbidden"), None)
    if unknown and (owner := _model_at(kind, unknown["loc"][:-1])):
        message += f" (the fields are {', '.join(owner.model_fields)})"
    return InvalidInput(message)


def _model_at(kind: Any, path: Sequence[str | int]) -> type[BaseModel] | None:
    """The model that `path` leads to from the annotation `kind`, through lists and unions."""
    if not (isinstance(kind, type) and issubclass(kind, BaseModel)):
        return next(filter(None, (_model_at(part, path) for part in get_args(kind))), None)
    names = [part for part in path if isinstance(part, str)]
    if not names:
        return kind
    field = kind.model_fields.get(names[0])
    return _model_at(field.annotation, names[1:]) if field else None
