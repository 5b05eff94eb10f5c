"""Guesses the roles of unnamed columns from a table's first rows, and words advice where it can't."""

import re
from collections.abc import Mapping
from itertools import islice

from graphmem.exchange.ingest.formats.logs import cell_types
from graphmem.exchange.ingest.formats.logs.columns import (
    CONTENT,
    IGNORE,
    READINGS,
    Columns,
    choose_columns,
    header_key,
    map_option,
    usual_field,
)
from graphmem.exchange.ingest.formats.logs.fields import INFLUX_FRAMING
from graphmem.exchange.ingest.formats.logs.tables import Table
from graphmem.exchange.ingest.source import Row, Undecided

SAMPLED_ROWS = 1_000
SHOWN_COLUMNS = 12

_FRACTION = re.compile(r"[.,]0*[1-9]")
_HALF_OF_DAY = re.compile("[AP]M", re.IGNORECASE).fullmatch
# Numbers that count rows or give a position.
_NO_SENSOR = re.compile(r"index|unnamed\d*|row|no|seq|step|frame|tick|[xyz]|lat(itude)?|lon(gitude)?|lng")

Mapped = dict[str, list[str]]


def readings_option(sensors: list[str]) -> str:
    return " ".join(map_option(READINGS, name) for name in sensors[:SHOWN_COLUMNS])


class Sample:
    """The cells of a table's first rows, by column."""

    def __init__(self, table: Table) -> None:
        self._table = table
        rows = [row.cells for row in islice(table.rows(), SAMPLED_ROWS) if isinstance(row, Row)]
        self._cells = {name: [row.get(name, "") for row in rows] for name in table.columns}
        self.influx = "_time" in self._cells and not {"_field", "_measurement"}.isdisjoint(self._cells)

    def completed(self, mapping: Mapping[str, list[str]], *, coded: bool) -> Mapped:
        """`mapping`, with what the cells show and the names don't."""
        mapped = self._as_influx(mapping) if self.influx else dict(mapping)
        mapped |= self._date_and_clock(choose_columns(self._table.columns, mapped, coded=coded))
        columns = choose_columns(self._table.columns, mapped, coded=coded)
        if READINGS in mapped or "time" not in columns.of:
            return mapped
        said = columns.of.keys() & (CONTENT - {"location"} | {"state"})
        # A column of readings is itself the sensor, whichever of the two it was called.
        if said == {"state"} or (said == {"entities"} and not coded and self._are_measured(columns)):
            field = said.pop()
            return {name: each for name, each in mapped.items() if name != field} | {
                READINGS: columns.of[field]
            }
        # Words that vary may say whose reading each row is, and then a column isn't one series.
        unowned = not said and all(
            len(set(self._cells[name]) - {""}) == 1 for name in self._words(columns.unused)
        )
        sensors = self.sensors(columns.unused) if unowned or (self.influx and "state" not in said) else []
        return mapped | {READINGS: sensors} if sensors else mapped

    def sensors(self, names: list[str]) -> list[str]:
        """Those of the columns that could each be a sensor."""
        return [
            name
            for name in names
            if not _NO_SENSOR.fullmatch(header_key(name))
            and usual_field(name) in ("", "state", "entities")
            and self._mostly(cell_types.is_reading, name)
        ]

    def time_advice(self) -> str:
        """The options that give the rows their times, or an empty string if no column holds any."""
        times = [name for name, cells in self._cells.items() if cell_types.mostly(cell_types.is_time, cells)]
        if not times:
            return ""
        dated = [name for name in times if not self._mostly(cell_types.is_clock, name)]
        return map_option("time", dated[0]) if dated else f"{map_option('time', times[0])} --start TIME"

    def advice(self, free: list[str], *, timed: bool) -> str:
        """Options that read the table sensibly, given the columns that are `free`."""
        sensors, words = self.sensors(free), self._words(free)
        time = [] if timed else [self.time_advice()]
        if not words:
            options = [readings_option(sensors)]
        elif any(cell.count(" ") > 3 for cell in self._cells[words[-1]]):
            options = list(map(map_option, ("text", "actor"), reversed(words)))
        elif len(sensors) > 1:
            options = [map_option("entities", words[0]), readings_option(sensors)]
        else:
            options = list(map(map_option, ("entities", "state"), [words[0], *sensors, *words[1:]]))
        advice = " ".join(filter(None, time + options)) or "--map time=COLUMN --map entities=COLUMN"
        if words and sensors and self._table.header_line:
            each = " ".join([*time, readings_option(sensors + words)])
            advice += f". If each column is a sensor of its own: {each}"
        return advice

    def described(self) -> str:
        """The columns by name, or by number and first cell where they have no names."""
        named = self._table.header_line > 0
        shown = [
            name[:40] if named or not cells else f"{name}: {cells[0][:40]!r}"
            for name, cells in islice(self._cells.items(), SHOWN_COLUMNS)
        ]
        return ", ".join(shown) + (", …" if len(self._cells) > SHOWN_COLUMNS else "")

    def _as_influx(self, mapping: Mapping[str, list[str]]) -> Mapped:
        """`_start` and `_stop` are the window of the query, and `_field` is what was measured."""
        usual = {"time": ["_time"]} | (
            {"state": ["_value"], "entities": ["_field"]} if "_field" in self._cells else {}
        )
        given = {name for names in mapping.values() for name in names}
        framing = [name for name in (*INFLUX_FRAMING, "_measurement") if name in self._cells.keys() - given]
        return usual | dict(mapping) | {IGNORE: [*mapping.get(IGNORE, ()), *framing]}

    def _date_and_clock(self, columns: Columns) -> Mapped:
        """Joins a column of dates to the times of day beside it, lest every row be at midnight."""
        names = self._table.columns
        if "time" not in columns.of or "date" in columns.of:
            return {}
        at = names.index(columns.of["time"][0])
        for first in (at, at - 1):
            date, clock, after = (*names[max(first, 0) : first + 3], "", "")[:3]
            if first < 0 or not (
                clock and self._mostly(cell_types.is_date, date) and self._mostly(cell_types.is_clock, clock)
            ):
                continue
            if after and self._mostly(_HALF_OF_DAY, after):
                raise Undecided(f"the column {after!r} holds AM or PM. Join it to the time of day first")
            if date in columns.unused or clock in columns.unused:
                return {"date": [date], "time": [clock]}
            if any(clock in columns.of.get(field, ()) for field in CONTENT):
                raise Undecided(
                    f"the column {clock!r} holds the time of day. Left out of --map, it joins its date"
                )
        return {}

    def _words(self, names: list[str]) -> list[str]:
        return [
            name
            for name in names
            if any(self._cells[name])
            and not (self._mostly(cell_types.is_reading, name) or self._mostly(cell_types.is_time, name))
        ]

    def _mostly(self, kind: cell_types.Kind, name: str) -> bool:
        return cell_types.mostly(kind, self._cells.get(name, ()))

    def _are_measured(self, columns: Columns) -> bool:
        """Whole numbers may be the codes of sensors, but 54.5 isn't."""
        return all(
            not usual_field(name)
            and self._mostly(cell_types.is_reading, name)
            and any(map(_FRACTION.search, self._cells[name]))
            for name in columns.of["entities"]
        )
