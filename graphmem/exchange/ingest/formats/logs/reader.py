"""Log reader: the rows of one table or JSON file as entries, each with its line number."""

import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, tzinfo
from functools import cached_property, lru_cache
from typing import Any

from graphmem.core.errors import InvalidInput
from graphmem.exchange.ingest.formats.logs import cells
from graphmem.exchange.ingest.formats.logs.columns import (
    CONTENT,
    GEOMETRY,
    READINGS,
    SUBJECTS,
    Columns,
    choose_columns,
    count_known,
    find_column,
)
from graphmem.exchange.ingest.formats.logs.dialects import NoHeader, find_table
from graphmem.exchange.ingest.formats.logs.fields import (
    Fields,
    as_text,
    cell_of,
    friendly_naming,
    has_odd_guid,
    joined_frames,
    own_fields,
    time_cells,
)
from graphmem.exchange.ingest.formats.logs.inference import Sample, readings_option
from graphmem.exchange.ingest.formats.logs.json_rows import holds_records, is_json
from graphmem.exchange.ingest.formats.logs.lookup import Lookup, read_legend
from graphmem.exchange.ingest.formats.logs.nested_json import Records
from graphmem.exchange.ingest.formats.logs.plain_rows import PlainRows
from graphmem.exchange.ingest.formats.logs.tables import DECORATION, Table
from graphmem.exchange.ingest.formats.logs.timestamps import Clock
from graphmem.exchange.ingest.schema import TimeUnit
from graphmem.exchange.ingest.source import BadRow, Entry, Row, Source, Tally, Undecided
from graphmem.exchange.ingest.spool import Spool

REMEMBERED_KEY_SETS = 256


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
    records: str | None = None
    start: str | None = None
    text_states: bool = False
    # For bags: the frame that is the map's, and the detector's range and field of view.
    frame: str = "map"
    view: dict[str, float] | None = None


class FileReader:
    """Reads a source once. Afterwards its attributes say how it was understood.

    A `literal` reader goes by the names of a table's columns alone, and infers nothing from their cells.
    """

    def __init__(self, source: Source, options: Options, *, literal: bool = False) -> None:
        self.source, self._options, self._mapping = source, options, options.mapping
        self._records = Records(source, options.mapping, options.records) if is_json(source) else None
        self._table = None if self._records else self._find_table()
        self._sample = Sample(self._table) if self._table and not literal else None
        self.layout = self._table.layout if self._table else "JSON" if self._records else "empty"
        self.legend = read_legend(self._table.preamble) if self._table else {}
        self.columns: dict[str, list[str]] = {}
        self.native = bool(self._records)
        self.empty, self._early_ends, self._odd_guids = Tally(), Tally(), Tally()
        # What a wrapper holds was written for another program, whatever its keys are called.
        self._may_be_native = bool(self._records and not self._records.nested)
        self._coded = bool(self.legend or options.lookup)
        self._influx = bool(self._sample and self._sample.influx)
        self._columns_of = lru_cache(REMEMBERED_KEY_SETS)(self._choose)
        self._clock = Clock(
            options.zone, self._survey_times, options.day_first, options.time_unit, origin_of(options)
        )
        self._numbers = cells.Numbers(self._survey_numbers, options.decimal_comma)
        self._fields = Fields(self._numbers, text_states=options.text_states, influx=self._influx)
        self._unused: dict[str, None] = {}
        self._unseen = {column: name for name, columns in options.mapping.items() for column in columns}

    def prepare(self, spool: Spool) -> PlainRows | None:
        """Checks the header. If this is a plain table of sensors, returns what spools its lines."""
        if not (table := self._table):
            return None
        self._check_header(table)
        columns = self._columns_of(tuple(table.columns))
        if self._influx or self._options.text_states or not PlainRows.suits(table, columns):
            return None
        return PlainRows(table, columns, self._clock, self._numbers, spool)

    def entries(self, plain: PlainRows | None = None) -> Iterator[Entry | BadRow]:
        """Those that `plain` doesn't take. `prepare` comes first."""
        entries = self._entries(plain)
        return joined_frames(entries) if "position" in self._mapping else entries

    def _entries(self, plain: PlainRows | None) -> Iterator[Entry | BadRow]:
        rows, first = 0, None
        for row in self._table.rows(plain.skim) if self._table and plain else self._rows():
            rows += 1
            if isinstance(row, BadRow):
                yield row
                continue
            first = first or row
            try:
                if entry := self._entry(row, row is first):
                    yield entry
                else:
                    self.empty.add(row.line)
            except Undecided as doubt:
                raise self.source.error(str(doubt), row.line) from None
            except ValueError as error:
                yield BadRow(row.line, str(error))
        rows += plain.taken if plain else 0
        if first:
            self._check_keys(first, rows)
        self._sum_up(rows)

    def literal(self) -> "FileReader | None":
        """A reader that goes by the columns' names alone, if that differs. A space may hold the rows so."""
        if self._mapping == self._options.mapping:
            return None
        mapping = {**({"time": ["_time"]} if self._influx else {}), **self._options.mapping}
        source, options = replace(self.source, notices={}), replace(self._options, mapping=mapping)
        return FileReader(source, options, literal=True)

    def _find_table(self) -> Table | None:
        mapping = self._mapping
        numbered = {int(each): name for name in mapping for each in mapping[name] if each.isdecimal()}
        try:
            table = find_table(self.source, lambda names: count_known(names, mapping), numbered)
        except NoHeader as missing:
            sample, table = Sample(missing.table), missing.table
            raise self.source.error(
                f"this isn't JSON, and no known column name was found among {sample.described()}, or below. "
                f"Say which column is which, as in {sample.advice(table.columns, timed=False)}",
                table.header_line or 1,
            ) from None
        if table and self._options.records:
            raise self.source.error(f"--records is for JSON, but this is {table.layout}")
        if table and table.header_line:
            above = sum(not (DECORATION.match(text) or text.startswith("#")) for text in table.preamble)
            if above or numbered:
                left_out = f", and {above} above it left out" if above else ""
                self.source.notice(f"line {table.header_line} was taken for the header{left_out}")
        return table

    def _rows(self) -> Iterator[Row | BadRow]:
        return reader.rows() if (reader := self._table or self._records) else iter(())

    def _check_header(self, table: Table) -> None:
        self._see(table.columns)
        if self._unseen:
            raise self._missing_column(f"the columns are {', '.join(table.columns)}")
        try:
            if self._sample:
                self._mapping = self._sample.completed(self._mapping, coded=self._coded)
            columns = self._columns_of(tuple(table.columns))
        except Undecided as doubt:
            raise self.source.error(str(doubt), table.header_line or 1) from None
        if sample := self._sample:
            if not SUBJECTS & columns.of.keys():
                raise self.source.error(
                    f"none of the columns ({sample.described()}) says what was observed. Name one as the "
                    "location, entities, readings, events or text, as in "
                    + sample.advice(columns.unused, timed="time" in columns.of),
                    table.header_line or 1,
                )
            if "time" not in columns.of:
                advice = sample.time_advice() or "--map time=COLUMN"
                self.source.notice(f"no column gives the time, so rows get the present one; use {advice}")
            if READINGS in columns.of and READINGS not in self._options.mapping:
                self.source.notice(f"each taken for a sensor: {', '.join(map(repr, columns.of[READINGS]))}")

    def _check_keys(self, first: Row, rows: int) -> None:
        """JSON has no header, so only its end shows that a key is missing."""
        if self._unseen:
            raise self._missing_column("no record has that key")
        if self.empty.count == rows and self._unused and not SUBJECTS & self.columns.keys():
            raise self.source.error(
                f"none of the keys ({', '.join(first.cells):.400}) says what was observed. Name one, or a "
                "path such as a.b, with --map entities=KEY or as the location, events or text; one that "
                "holds a sensor's values, with --map readings=KEY",
                first.line,
            )
        for key in self._unused:
            if holds_records(first.cells.get(key)):
                self.source.notice(f"to read the records inside {key!r}, add --records {shlex.quote(key)}")

    def _missing_column(self, reason: str) -> Exception:
        column, name = next(iter(self._unseen.items()))
        return self.source.error(f"--map {name}={column} names no column: {reason}")

    def _see(self, names: list[str] | tuple[str, ...]) -> None:
        self._unseen = {
            column: name for column, name in self._unseen.items() if not find_column(column, names)
        }

    def _choose(self, names: tuple[str, ...]) -> Columns:
        own: dict[str, list[str]] = {
            name: [name] for name in ("pose", "view") if name in names and "pose" in names
        }
        columns = choose_columns(names, {**own, **self._mapping}, coded=self._coded)
        if own and not (self._may_be_native and columns.native):
            columns = choose_columns(names, self._mapping, coded=self._coded)
        self._see(names)
        for name, chosen in columns.of.items():
            self.columns[name] = list(dict.fromkeys([*self.columns.get(name, []), *chosen]))
        tags = self._influx and "_field" in names
        if not (tags or (self._may_be_native and columns.native)) and len(self._unused) < REMEMBERED_KEY_SETS:
            self._unused |= dict.fromkeys(columns.unused)
        return columns

    def _entry(self, row: Row, first: bool) -> Entry | None:
        """None for a row with nothing to store."""
        try:
            columns = self._columns_of(tuple(row.cells))
        except Undecided as doubt:
            if first:
                raise
            raise ValueError(str(doubt)) from None  # One odd record doesn't put the others in doubt.
        native, naming = self._may_be_native and columns.native, None
        if native:
            observation = own_fields(row.cells, columns)
            if has_odd_guid(observation):
                self._odd_guids.add(row.line)
            if self._options.text_states and isinstance(observation.get("entities"), list):
                observation["entities"] = list(map(as_text, observation["entities"]))
        else:
            observation = self._fields.of(row.cells, columns)
            self.native = False
            if (
                self._records
                and "attributes" in row.cells
                and "guid" in columns.of
                and "entities" in observation
            ):
                naming = friendly_naming(row.cells, columns)
        if CONTENT.isdisjoint(observation) and not (native and CONTENT.isdisjoint(columns.of)):
            return None
        start, end = self._times(row, columns, native)
        for name, moment in (("time", start), ("end_time", end)):
            if moment:
                observation[name] = moment.isoformat()
        return Entry(row.line, start, observation, columns.lists_firings and self._state_is_constant, naming)

    @cached_property
    def _state_is_constant(self) -> bool:
        """True if the first rows all have one state, which then tells nothing, as when it is always 1."""
        states = (str(cell_of(*row, "state")) for row in self._surveyed())
        first = next(states, None)
        return all(state == first for state in states)

    def _times(self, row: Row, columns: Columns, native: bool) -> tuple[datetime | None, datetime | None]:
        begins, ends = time_cells(row.cells, columns)
        if begins is None and "time" in columns.of and not native:
            raise ValueError(f"its time ({columns.of['time'][0]!r}) is empty")
        start = None if begins is None else self._clock.start(begins)
        end = None if ends is None else self._clock.end(ends, start)
        if start and end and end < start:
            self._early_ends.add(row.line)
            return start, None
        return start, end

    def _surveyed(self) -> Iterator[tuple[dict[str, Any], Columns]]:
        for row in self._rows():
            try:
                if isinstance(row, Row):
                    yield row.cells, self._columns_of(tuple(row.cells))
            except Undecided:
                continue  # It is reported when its turn comes.

    def _survey_times(self) -> Iterator[Any]:
        return (cell for row, columns in self._surveyed() for cell in time_cells(row, columns) if cell)

    def _survey_numbers(self) -> Iterator[Any]:
        for row, columns in self._surveyed():
            for name in ("state", "confidence", READINGS, *GEOMETRY):
                yield from (row[column] for column in columns.of.get(name, ()))

    def _sum_up(self, rows: int) -> None:
        notice = self.source.notice
        if not rows:
            notice("it has no rows")
        if self.empty.count:
            notice(f"skipped {self.empty.count:,} of {rows:,} rows, with nothing to store: {self.empty}")
        if self._unused:
            names = ", ".join(repr(name) for name in self._unused)
            sensors = self._sample.sensors(list(self._unused)) if self._sample else []
            reading = f"; to read columns as sensors, {readings_option(sensors)}" if sensors else ""
            notice(f"not used: {names}. To keep a column, add --map properties=COLUMN{reading}")
        if self._early_ends.count:
            notice(f"an end before its start was dropped, and the row kept: {self._early_ends}")
        if self._odd_guids.count:
            notice(f"a guid has padding or unusual spaces, which count as part of it: {self._odd_guids}")
        if doubt := self._numbers.doubtful:
            notice(
                f"the state {doubt[0]!r} was read as the number {doubt[1]:g}; --text-states keeps it as text"
            )


def origin_of(options: Options) -> datetime | None:
    """The time that --start gives."""
    if options.start is None:
        return None
    try:
        return Clock(options.zone, tuple, options.day_first).start(options.start)
    except (ValueError, Undecided):
        raise InvalidInput(
            f"--start {options.start}: write a date and time, such as 2026-02-14T09:30"
        ) from None
