"""The base of every public type: clear errors, short reprs, and tables for notebooks."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape
from importlib import import_module
from typing import Any, ClassVar, Self, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, GetCoreSchemaHandler, ValidationError
from pydantic._internal._model_construction import ModelMetaclass
from pydantic_core import CoreSchema, core_schema

from graphmem.model.errors import InvalidInput

T = TypeVar("T")

_SHOWN_PROBLEMS = 3
_SHOWN_ROWS = 20
_SHOWN_CHARACTERS = 80


def describe_problems(problems: Sequence[Mapping[str, Any]]) -> str:
    """Pydantic's findings as one line. It quotes no input, which may be long or secret."""
    parts = []
    for problem in problems[:_SHOWN_PROBLEMS]:
        field = ".".join(str(part) for part in problem["loc"])
        cause = {
            "extra_forbidden": "unknown field",
            "string_unicode": "holds half a character (a lone surrogate)",
        }.get(problem["type"], problem["msg"].removeprefix("Value error, "))
        parts.append(f"{field}: {cause}" if field else cause)
    more = len(problems) - len(parts)
    line = "; ".join(parts) + (f"; and {more} more" if more else "")
    return line.encode(errors="backslashreplace").decode()


class _Checked(ModelMetaclass):
    # Overriding __init__ instead would make pydantic call it for nested values too, which is slow.
    def __call__(cls: Any, /, *values: Any, **fields: Any) -> Any:
        if values:
            names = list(cls.__pydantic_fields__)
            if len(values) > len(names) or fields.keys() & set(names[: len(values)]):
                raise InvalidInput(f"{cls.__name__} takes each of these once: {', '.join(names)}")
            fields.update(zip(names, values, strict=False))
        try:
            return type.__call__(cls, **fields)
        except ValidationError as error:
            raise InvalidInput(describe_problems(error.errors())) from None


class Model(BaseModel, metaclass=_Checked):
    """A result. It ignores fields that a newer server adds."""

    model_config = ConfigDict(defer_build=True)

    _brief: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def _parse(cls, value: Any) -> Self:
        try:
            return cls.model_validate(value)
        except ValidationError as error:
            raise InvalidInput(describe_problems(error.errors())) from None

    def __repr_args__(self) -> Iterator[tuple[str | None, Any]]:
        for name in self._brief or type(self).model_fields:
            value = getattr(self, name)
            if value is not None and value != [] and value != {}:
                yield name, _Brief(value)

    def __str__(self) -> str:
        return repr(self)

    def _repr_html_(self) -> str:
        rows = (f"<tr><th>{escape(name)}</th><td>{_html(value)}</td></tr>" for name, value in self)
        return f"<table>{''.join(rows)}</table>"


class Request(Model):
    """What a caller sends. An unknown field is an error."""

    model_config = ConfigDict(extra="forbid")


class Rows(list[T]):
    """A plain list of results that shows as a table in a notebook."""

    def to_pandas(self) -> Any:
        """One row a result. It needs pandas, which graphmem doesn't install."""
        return import_module("pandas").DataFrame([_columns(row, dump=True) for row in self])

    def __repr__(self) -> str:
        more = len(self) - _SHOWN_ROWS
        return "[" + ",\n ".join([*map(repr, self[:_SHOWN_ROWS]), *[f"… {more} more"] * (more > 0)]) + "]"

    def _repr_html_(self) -> str:
        rows = [_columns(row) for row in self[:_SHOWN_ROWS]]
        names = list(dict.fromkeys(n for row in rows for n, v in row.items() if v not in (None, [], {})))
        head = "".join(f"<th>{escape(name)}</th>" for name in names)
        body = "".join(
            "<tr>" + "".join(f"<td>{escape(cell(row.get(name)))}</td>" for name in names) + "</tr>"
            for row in rows
        )
        count = f"{len(rows)} of {len(self)} rows" if len(rows) < len(self) else ""
        return f"<table><tr>{head}</tr>{body}</table>{count}" if rows else "none"

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        items = core_schema.list_schema(handler.generate_schema(get_args(source)[0]))
        return core_schema.no_info_after_validator_function(cls, items)


def cell(value: Any) -> str:
    """`value` as the short text of a table's cell."""
    if value is None:
        return ""
    if isinstance(value, float):
        return f"{value:.4g}" if abs(value) < 1000 else f"{value:.1f}"
    text = ", ".join(map(cell, value)) if isinstance(value, list) else str(getattr(value, "label", value))
    return text if len(text) <= _SHOWN_CHARACTERS else text[: _SHOWN_CHARACTERS - 1] + "…"


def _columns(row: Any, dump: bool = False) -> dict[str, Any]:
    if isinstance(row, BaseModel):
        return row.model_dump() if dump else dict(row)
    return dict(row) if isinstance(row, Mapping) else {"value": row}


def _html(value: Any) -> str:
    return value._repr_html_() if isinstance(value, Rows | Model) else escape(cell(value))


class _Brief:
    def __init__(self, value: Any) -> None:
        self.value = value

    def __repr__(self) -> str:
        value = self.value
        if isinstance(value, Model):
            return repr(value)
        if isinstance(value, str):
            return repr(cell(value))
        if isinstance(value, Iterable) and not isinstance(value, Mapping):
            labelled = all(isinstance(getattr(item, "label", item), str | float) for item in value)
            return f"[{cell(list(value))}]" if labelled else f"<{len(list(value))}>"
        return cell(value)
