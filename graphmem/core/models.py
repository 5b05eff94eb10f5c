"""Base classes of requests and results, and `Rows`, the list of results that shows as a table."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from enum import Enum
from html import escape
from importlib import import_module
from typing import Any, ClassVar, Self, SupportsIndex, TypeVar, get_args, overload

from pydantic import BaseModel, ConfigDict, GetCoreSchemaHandler, ValidationError
from pydantic._internal._model_construction import ModelMetaclass
from pydantic_core import CoreSchema, core_schema

from graphmem.core.errors import InvalidInput
from graphmem.core.times import zone_named
from graphmem.core.validation import refusal, stop_at_first_error

T = TypeVar("T")

_SHOWN_ROWS = 20
_SHOWN_CHARACTERS = 80
# A notebook wraps its cells, so a whole reason fits.
_HTML_CHARACTERS = 400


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
            raise refusal(cls, error) from None


class Model(BaseModel, metaclass=_Checked):
    """A result. It ignores fields that a newer server adds."""

    model_config = ConfigDict(defer_build=True)

    _brief: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        schema = handler(source)
        stop_at_first_error(handler.resolve_ref_schema(schema))
        return schema

    @classmethod
    def _parse(cls, value: Any) -> Self:
        try:
            return cls.model_validate(value)
        except ValidationError as error:
            raise refusal(cls, error) from None

    def __repr_args__(self) -> Iterator[tuple[str | None, Any]]:
        for name in self._brief or [name for name, field in type(self).model_fields.items() if field.repr]:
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

    _kind: Any = None

    @classmethod
    def _of(cls, kind: Any, rows: Iterable[T]) -> Self:
        """Rows that know their type, so that their table has its columns even when it is empty."""
        made = cls(rows)
        made._kind = kind
        return made

    def to_pandas(self, timezone: str = "UTC") -> Any:
        """Make a table of the results.

        Args:
            timezone: The name of the zone that times are shown in, such as "Europe/Madrid".

        Returns:
            A DataFrame with one row for each result. Lists of things are lists of labels, and what is nested
            has columns such as `properties.colour`.

        Raises:
            InvalidInput: The time zone is unknown.
            ImportError: pandas, which graphmem doesn't install, is missing.
        """
        zone, pandas = zone_named(timezone), import_module("pandas")
        if self:
            table = pandas.json_normalize([_data(_columns(row)) for row in self])
        else:
            table = pandas.DataFrame(columns=list(getattr(self._kind, "model_fields", ())))
        fields = getattr(type(self[0]) if self else self._kind, "model_fields", {})
        for name in table.columns.intersection(list(fields)):
            # Times on both sides of a change of clocks differ in offset, which pandas leaves as objects.
            if _holds_times(fields[name].annotation):
                table[name] = pandas.to_datetime(table[name], utc=True).dt.tz_convert(zone)
        return table

    @overload
    def __getitem__(self, index: SupportsIndex) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    def __getitem__(self, index: SupportsIndex | slice) -> T | Self:
        if isinstance(index, slice):
            return self._of(self._kind, super().__getitem__(index))
        return super().__getitem__(index)

    def __repr__(self) -> str:
        more = len(self) - _SHOWN_ROWS
        return "[" + ",\n ".join([*map(repr, self[:_SHOWN_ROWS]), *[f"… {more} more"] * (more > 0)]) + "]"

    def _repr_html_(self, most: int = _SHOWN_ROWS) -> str:
        rows = [_columns(row) for row in self[:most]]
        names = list(dict.fromkeys(n for row in rows for n, v in row.items() if v not in (None, [], {})))
        head = "".join(f"<th>{escape(name)}</th>" for name in names)
        body = "".join(
            "<tr>"
            + "".join(f"<td>{escape(cell(row.get(name), _HTML_CHARACTERS))}</td>" for name in names)
            + "</tr>"
            for row in rows
        )
        count = f"{len(rows)} of {len(self)} rows" if len(rows) < len(self) else ""
        return f"<table><tr>{head}</tr>{body}</table>{count}" if rows else "none"

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        (kind,) = get_args(source)
        items = core_schema.list_schema(handler.generate_schema(kind))
        return core_schema.no_info_after_validator_function(lambda rows: cls._of(kind, rows), items)


def cell(value: Any, width: int = _SHOWN_CHARACTERS) -> str:
    """`value` as the short text of a table's cell."""
    if value is None:
        return ""
    if isinstance(value, float):
        return f"{value:.4g}" if abs(value) < 1000 else f"{value:.1f}"
    text = ", ".join(map(cell, value)) if isinstance(value, list) else str(getattr(value, "label", value))
    return text if len(text) <= width else text[: width - 1] + "…"


def _columns(row: Any) -> dict[str, Any]:
    return dict(row) if isinstance(row, BaseModel | Mapping) else {"value": row}


def _data(value: Any) -> Any:
    if isinstance(value, BaseModel | Mapping):
        return {name: _data(part) for name, part in dict(value).items()}
    if isinstance(value, list):
        return [_data(getattr(item, "label", item)) for item in value]
    return value.value if isinstance(value, Enum) else value


def _holds_times(annotation: Any) -> bool:
    return annotation is datetime or any(map(_holds_times, get_args(annotation)))


def _html(value: Any) -> str:
    return value._repr_html_() if isinstance(value, Rows | Model) else escape(cell(value, _HTML_CHARACTERS))


class _Brief:
    def __init__(self, value: Any) -> None:
        self.value = value

    def __repr__(self) -> str:
        value = self.value
        if isinstance(value, Model):
            return repr(value)
        if isinstance(value, str):
            return repr(cell(value))
        if isinstance(value, dict) and all(type(count) is int for count in value.values()):
            return cell({name: count for name, count in value.items() if count}, _HTML_CHARACTERS)
        if isinstance(value, Iterable) and not isinstance(value, Mapping):
            labelled = all(isinstance(getattr(item, "label", item), str | float) for item in value)
            return f"[{cell(list(value))}]" if labelled else f"<{len(list(value))}>"
        return cell(value)
