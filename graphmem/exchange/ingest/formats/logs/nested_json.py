"""Nested JSON: the records inside a wrapper, and the values at dotted paths."""

import shlex
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from graphmem.exchange.ingest.formats.logs.columns import CONTENT, OBSERVATION_FIELDS, header_key, usual_field
from graphmem.exchange.ingest.formats.logs.json_rows import holds_records, json_rows
from graphmem.exchange.ingest.source import BadRow, Row, Source

SNIFFED_RECORDS = 5
DEEPEST_LIST = 4
EACH = "*"

# What a wrapper says of these holds for each of its records that doesn't say otherwise.
_INHERITED = frozenset(["time", "date", "stream", "location", "entities", "guid", "category", "actor"])
_DEGREES = ("latitudeE7", "longitudeE7")

Record = dict[str, Any]


class Records:
    """A JSON file's records, each flat enough that its keys can be matched like a table's columns."""

    def __init__(self, source: Source, mapping: Mapping[str, list[str]], path: str | None) -> None:
        self._source, self._path = source, path
        self._fields = {header_key(column): name for name, columns in mapping.items() for column in columns}
        self._dotted = [column for columns in mapping.values() for column in columns if "." in column]
        # An object that a path leads into has served, unless it fills a field itself.
        kept = OBSERVATION_FIELDS - mapping.keys() | {name for names in mapping.values() for name in names}
        self._entered = {column.partition(".")[0] for column in self._dotted} - kept
        first = [
            row.cells
            for row in islice(json_rows(source), 0 if path else SNIFFED_RECORDS)
            if isinstance(row, Row)
        ]
        wrapping = not any(map(self._is_observation, first)) and any(map(self._lists_in, first))
        self.nested = bool(path) or wrapping

    def rows(self) -> Iterator[Row | BadRow]:
        rows = json_rows(self._source, unwrap=not self._path)
        return self._flattened(rows) if self.nested or self._dotted else rows

    def _flattened(self, rows: Iterator[Row | BadRow]) -> Iterator[Row | BadRow]:
        found = False
        for row in rows:
            if isinstance(row, BadRow):
                yield row
            elif not (path := self._path_in(row)):
                yield Row(row.line, self._with_paths(row.cells))
            else:
                inside = [each for value in _at(row.cells, path) for each in _listed(value)]
                found = found or bool(inside)
                outer = self._with_paths(row.cells)
                shared = {key: value for key, value in outer.items() if self._is_inherited(key, value)}
                for record in inside or [None]:
                    if isinstance(record, dict | None):
                        yield Row(
                            row.line, self._unwrapped(record, shared, row.cells) if record else {"text": ""}
                        )
                    else:
                        yield BadRow(
                            row.line, f"expected a JSON object in {path!r}, but found {record!r:.40}"
                        )
        if self._path and not found:
            raise self._source.error(f"--records {self._path} leads to no records")

    def _path_in(self, row: Row) -> str | None:
        if self._path or not self.nested:
            return self._path
        paths = self._lists_in(row.cells)
        if len(paths) > 1:
            choices = " or ".join(f"--records {shlex.quote(path)}" for path in paths[:SNIFFED_RECORDS])
            raise self._source.error(f"records are nested in several lists. Choose with {choices}", row.line)
        if paths:
            self._source.notice(f"the records were taken from {paths[0]!r}")
        return paths[0] if paths else None

    def _lists_in(self, record: Record) -> list[str]:
        """The paths to lists of records, in an object that is no observation itself."""
        outside = {key: value for key, value in record.items() if key != "properties"}
        return [] if self._is_observation(record) else list(_paths(outside, DEEPEST_LIST))

    def _is_observation(self, record: Record) -> bool:
        """A list of "events" or "items" that have times of their own is a log, and not a field."""
        return any(
            self._field(key) in CONTENT
            and not (holds_records(value) and "time" in map(self._field, value[0]))
            for key, value in self._with_paths(record).items()
        )

    def _field(self, key: str) -> str:
        return self._fields.get(header_key(key)) or usual_field(key)

    def _is_inherited(self, key: str, value: Any) -> bool:
        wanted = self._field(key) in _INHERITED or header_key(key) in self._fields
        return wanted and not isinstance(value, list | dict | None)

    def _unwrapped(self, record: Record, shared: Record, wrapper: Record) -> Record:
        record = self._with_paths(record)
        record = _with_usual_names(record, set(map(self._field, record)))
        own = {key: value for key, value in record.items() if value is not None or not self._field(key)}
        fields = set(map(self._field, own))
        record = {key: value for key, value in shared.items() if self._field(key) not in fields} | own
        name = wrapper.get("uuid") or wrapper.get("id")
        if name and "text" in fields and "stream" not in map(self._field, record):
            record["stream"] = name
        return record

    def _with_paths(self, record: Record) -> Record:
        if not (paths := [path for path in self._dotted if path not in record]):
            return record
        flat = {key: value for key, value in record.items() if key not in self._entered}
        for path in paths:
            if values := _at(record, path):
                flat[path] = values[0] if len(values) == 1 else values
        return flat


def _with_usual_names(record: Record, fields: set[str]) -> Record:
    """ChatGPT's export has a name of its own for the time, and Google Takeout gives a place in degrees."""
    if "time" not in fields and "create_time" in record:
        record = {"created_at" if key == "create_time" else key: value for key, value in record.items()}
    degrees = {key: value for key in _DEGREES if type(value := record.get(key)) is int and abs(value) < 2**32}
    if "location" in fields or len(degrees) < len(_DEGREES):
        return record
    place = ", ".join(f"{value / 1e7:.3f}" for value in degrees.values())
    rest = {key: value for key, value in record.items() if key not in degrees}
    return {"place": place, "properties": degrees} | rest


def _at(record: Record, path: str) -> list[Any]:
    """The values at a dotted path. A number picks from a list, and `*` or any key goes through all of it."""
    if path in record:
        return [record[path]]
    values: list[Any] = [record]
    for step in path.split("."):
        if step == EACH:
            values = [
                each
                for value in values
                for each in (value.values() if isinstance(value, dict) else _listed(value))
            ]
        elif step.isdecimal() and len(step) < 10 and all(isinstance(value, list) for value in values):
            values = [value[int(step)] for value in values if int(step) < len(value)]
        else:
            objects = (each for value in values for each in _listed(value) if isinstance(each, dict))
            values = [each[step] for each in objects if step in each]
    return values


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _paths(record: Record, depth: int) -> Iterator[str]:
    for key, value in record.items():
        if holds_records(value):
            yield key
        elif isinstance(value, dict) and value and depth:
            if all(isinstance(each, dict) and each.get("id") == name for name, each in value.items()):
                # Records keyed by their ids. ChatGPT's are the nodes of a tree, each around a message.
                yield f"{key}.{EACH}" + ".message" * all(
                    isinstance(each.get("message", ""), dict | None) for each in value.values()
                )
            else:
                yield from (f"{key}.{path}" for path in _paths(value, depth - 1))
