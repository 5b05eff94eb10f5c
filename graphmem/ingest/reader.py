"""Log reader: the rows of one file as observations, each with its line number."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from graphmem.ingest import cells
from graphmem.ingest.columns import (
    Columns,
    choose_columns,
    count_known,
    find_column,
    header_key,
    is_plural,
    unknown_field,
)
from graphmem.ingest.jsonrows import is_json, json_rows
from graphmem.ingest.lookup import Lookup, read_legend
from graphmem.ingest.schema import TimeUnit
from graphmem.ingest.source import BadRow, Row, Source, Undecided
from graphmem.ingest.tables import NoHeader, Table, find_table
from graphmem.ingest.times import Clock

REMEMBERED_KEY_SETS = 256
LISTED_LINES = 5

_CLOCK_ONLY = re.compile(r"\d\d?:\d\d")
_MIDNIGHT = re.compile(r"[ T]00:00(:00)?$")
_NOTHING: tuple[Any, ...] = (None, "", [], {})
_SUBJECTS = frozenset(["location", "entities", "guid", "events", "text"])


@dataclass(frozen=True)
class Options:
    """What a file can't say about itself."""

    mapping: Mapping[str, list[str]] = field(default_factory=dict)
    zone: tzinfo = UTC
    day_first: bool | None = None
    time_unit: TimeUnit | None = None
    decimal_comma: bool | None = None
    encoding: str | None = None
    lookup: Lookup | None = None


class Entry(NamedTuple):
    """An observation as its file has it, with its times in UTC and before any lookup."""

    line: int
    time: datetime | None
    observation: dict[str, Any]
    # The row says only that a sensor was active from one time to another.
    firing: bool


class FileReader:
    """Reads a source once. Afterwards its attributes say how it was understood."""

    def __init__(self, source: Source, options: Options) -> None:
        self.source, self._options = source, options
        self._table: Table | None = None
        self._is_json = is_json(source)
        if not self._is_json:
            self._table = self._find_table()
        self.layout = self._table.layout if self._table else "JSON" if self._is_json else "empty"
        self.legend = read_legend(self._table.preamble) if self._table else {}
        self.columns: dict[str, list[str]] = {}
        self.native = self._is_json
        self._columns_of = lru_cache(REMEMBERED_KEY_SETS)(self._choose)
        self._clock = Clock(options.zone, self._survey_times, options.day_first, options.time_unit)
        self._numbers = cells.Numbers(self._survey_numbers, options.decimal_comma)
        self._unused: dict[str, None] = {}
        self._unseen = {column: name for name, columns in options.mapping.items() for column in columns}
        self._early_ends, self._early_end_lines = 0, list[int]()

    def entries(self) -> Iterator[Entry | BadRow]:
        if self._table:
            self._check_header(self._table)
        first = True
        for row in self._rows():
            if isinstance(row, BadRow):
                yield row
                continue
            try:
                yield self._entry(row, first)
            except Undecided as doubt:
                raise self.source.error(str(doubt), row.line) from None
            except ValueError as error:
                yield BadRow(row.line, str(error))
            first = False
        if self._unseen and not first:
            raise self._missing_column("no record has that key")
        self._sum_up()

    def _find_table(self) -> Table | None:
        mapping = self._options.mapping
        numbered = any(column.isdecimal() for columns in mapping.values() for column in columns)
        try:
            return find_table(self.source, lambda names: count_known(names, mapping), numbered=numbered)
        except NoHeader as missing:
            line, text = missing.args
            raise self.source.error(
                f"this isn't JSON, and no known column name was found in {text[:80]!r} or below it. Name the "
                "columns, as in --map time=When --map entities=What, or without a header --map time=1",
                line,
            ) from None

    def _rows(self) -> Iterator[Row | BadRow]:
        return self._table.rows() if self._table else json_rows(self.source) if self._is_json else iter(())

    def _check_header(self, table: Table) -> None:
        names = ", ".join(table.columns)
        if any(find_column(column, table.columns) is None for column in self._unseen):
            self._see(table.columns)
            raise self._missing_column(f"the columns are {names}")
        try:
            columns = self._columns_of(tuple(table.columns))
        except Undecided as doubt:
            raise self.source.error(str(doubt), table.header_line) from None
        if not _SUBJECTS & columns.of.keys():
            raise self.source.error(
                f"none of the columns ({names}) says what was observed. "
                "Name one with --map entities=COLUMN, or as the location, events or text",
                table.header_line,
            )
        if "time" not in columns.of:
            self.source.notice("no column gives the time, so rows get the present one; use --map time=COLUMN")

    def _missing_column(self, reason: str) -> Exception:
        column, name = next(iter(self._unseen.items()))
        return self.source.error(f"--map {name}={column} names no column: {reason}")

    def _see(self, names: list[str] | tuple[str, ...]) -> None:
        self._unseen = {
            column: name for column, name in self._unseen.items() if not find_column(column, names)
        }

    def _choose(self, names: tuple[str, ...]) -> Columns:
        coded = bool(self.legend or self._options.lookup)
        columns = choose_columns(names, self._options.mapping, coded=coded)
        self._see(names)
        for name, chosen in columns.of.items():
            self.columns[name] = list(dict.fromkeys([*self.columns.get(name, []), *chosen]))
        if not (self._is_json and columns.native) and len(self._unused) < REMEMBERED_KEY_SETS:
            self._unused |= dict.fromkeys(columns.unused)
        return columns

    def _entry(self, row: Row, first: bool) -> Entry:
        try:
            columns = self._columns_of(tuple(row.cells))
        except Undecided as doubt:
            if first:
                raise
            raise ValueError(str(doubt)) from None  # One odd record doesn't put the others in doubt.
        if self._is_json and columns.native:
            observation = _own_fields(row.cells, columns)
        else:
            observation = self._from_cells(row.cells, columns)
            self.native = False
        start, end = self._times(row, columns)
        for name, moment in (("time", start), ("end_time", end)):
            if moment:
                observation[name] = moment.isoformat()
        return Entry(row.line, start, observation, columns.lists_firings and self._state_is_constant)

    @cached_property
    def _state_is_constant(self) -> bool:
        """Then it tells nothing, as in a log whose value is always 1."""
        states = (str(_cell(*row, "state")) for row in self._surveyed())
        first = next(states, None)
        return all(state == first for state in states)

    def _times(self, row: Row, columns: Columns) -> tuple[datetime | None, datetime | None]:
        begins, ends = _time_cells(row.cells, columns)
        if begins is None and "time" in columns.of and not (self._is_json and columns.native):
            raise ValueError(f"its time ({columns.of['time'][0]!r}) is empty")
        start = None if begins is None else self._clock.start(begins)
        end = None if ends is None else self._clock.end(ends, start)
        if start and end and end < start:
            self._early_ends += 1
            self._early_end_lines = [*self._early_end_lines, row.line][:LISTED_LINES]
            return start, None
        return start, end

    def _from_cells(self, row: dict[str, Any], columns: Columns) -> dict[str, Any]:
        observation = {
            name: cells.label(cell)
            for name in ("id", "stream", "actor", "location", "embedder", "auto_freeze")
            if not cells.is_blank(cell := _cell(row, columns, name))
        }
        if isinstance(place := cells.structure(observation.get("location")), dict):
            observation["location"] = place
        text = _cell(row, columns, "text")
        observation |= {
            "text": text if isinstance(text, str) else cells.label(text),
            "entities": self._sightings(row, columns),
            "events": _listed(row, columns, "events"),
            "properties": _properties(row, columns),
            "vector": cells.structure(_cell(row, columns, "vector")),
        }
        return {name: value for name, value in observation.items() if value not in _NOTHING}

    def _sightings(self, row: dict[str, Any], columns: Columns) -> list[Any]:
        things = _listed(row, columns, "entities")
        details = {
            name: read(cell)
            for name, read in self._detail_readers()
            if not cells.is_blank(cell := _cell(row, columns, name))
        }
        if (state := self._numbers.state(_cell(row, columns, "state"))) is not None:
            details["state"] = state
        if "guid" in details:
            if len(things) > 1:
                raise ValueError(f"one id, {details['guid']!r}, is given for {len(things)} entities")
            things = things or [details["guid"]]
        if "state" in details and details["state"] != cells.GAP and not things:
            raise ValueError(f"it gives the state {details['state']!r}, but no entity")
        return [details | (thing if isinstance(thing, dict) else {"label": thing}) for thing in things]

    def _detail_readers(self) -> tuple[tuple[str, Callable[[Any], Any]], ...]:
        return ("guid", cells.label), ("category", cells.label), ("confidence", self._numbers.confidence)

    def _surveyed(self) -> Iterator[tuple[dict[str, Any], Columns]]:
        for row in self._rows():
            try:
                if isinstance(row, Row):
                    yield row.cells, self._columns_of(tuple(row.cells))
            except Undecided:
                continue  # It is reported when its turn comes.

    def _survey_times(self) -> Iterator[Any]:
        return (cell for row, columns in self._surveyed() for cell in _time_cells(row, columns) if cell)

    def _survey_numbers(self) -> Iterator[Any]:
        return (_cell(*row, name) for row in self._surveyed() for name in ("state", "confidence"))

    def _sum_up(self) -> None:
        if self._unused:
            names = ", ".join(repr(name) for name in self._unused)
            self.source.notice(f"not used: {names}. To keep a column, add --map properties=COLUMN")
        if self._early_ends:
            lines = ", ".join(f"line {line}" for line in self._early_end_lines)
            more = f" and {self._early_ends - LISTED_LINES} more" if self._early_ends > LISTED_LINES else ""
            self.source.notice(f"an end before its start was dropped, and the row kept: {lines}{more}")


def _own_fields(record: dict[str, Any], columns: Columns) -> dict[str, Any]:
    """A program wrote this for graphmem, so values stay as they are and a stray key is a mistake."""
    if columns.unused:
        raise ValueError(unknown_field(columns.unused[0]))
    fields = {name: record[name] for name in columns.of if record.get(name) not in _NOTHING}
    for name in ("entities", "events"):
        if isinstance(fields.get(name), str | dict):
            fields[name] = [fields[name]]
    if type(fields.get("id")) is int:
        fields["id"] = str(fields["id"])
    return {name: value for name, value in fields.items() if name not in ("time", "end_time", "ignore")}


def _cell(row: dict[str, Any], columns: Columns, name: str) -> Any:
    return row[columns.of[name][0]] if name in columns.of else None


def _time_cells(row: dict[str, Any], columns: Columns) -> tuple[Any, Any]:
    """The start and the end, each joined to its date where that has a column of its own."""
    date = _cell(row, columns, "date")
    start = _dated(_cell(row, columns, "time"), date)
    return start, _dated(_cell(row, columns, "end_time"), _cell(row, columns, "end_date") or date)


def _dated(time: Any, date: Any) -> Any:
    if cells.is_blank(time):
        return None
    if date and isinstance(time, str) and _CLOCK_ONLY.match(time):
        return f"{_MIDNIGHT.sub('', str(date))} {time}"
    return time


def _listed(row: dict[str, Any], columns: Columns, name: str) -> list[Any]:
    """Only a column with a plural name is split, so a sensor called "Door, front" stays one."""
    return [
        item
        for column in columns.of.get(name, ())
        if not cells.is_blank(row[column])
        for item in cells.items(row[column], several=is_plural(column))
    ]


def _properties(row: dict[str, Any], columns: Columns) -> dict[str, Any]:
    properties: dict[str, Any] = {}
    for column in columns.of.get("properties", ()):
        value = cells.structure(row[column])
        if header_key(column) == "properties" and isinstance(value, dict):
            properties |= value
        elif value not in (None, ""):
            properties[column] = value
    return properties
