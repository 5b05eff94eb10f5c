"""The lines of a plain table of sensors, cut straight into the columns of their templates."""

from itertools import islice, repeat
from typing import Any

from graphmem.exchange.ingest.formats.logs.cells import Numbers
from graphmem.exchange.ingest.formats.logs.columns import IGNORE, Columns
from graphmem.exchange.ingest.formats.logs.tables import Line, Table
from graphmem.exchange.ingest.formats.logs.timestamps import Clock
from graphmem.exchange.ingest.readings import Values
from graphmem.exchange.ingest.spool import Spool

_NAMING = ("entities", "guid", "category", "unit", "state_class", "location", "stream")


class PlainRows:
    """The first line of each sensor, and of each word that it reports, is read in full to make a template."""

    def __init__(self, table: Table, columns: Columns, clock: Clock, numbers: Numbers, spool: Spool) -> None:
        self._table, self._clock, self._numbers, self._spool = table, clock, numbers, spool
        self._time, self._state = (table.names.index(columns.of[field][0]) for field in ("time", "state"))
        self._naming = [table.names.index(name) for field in _NAMING for name in columns.of.get(field, ())]
        # The spool's number for a template, by a line's key: the cells that name its sensor, and its word.
        self._forms: dict[Any, int] = {}
        # The block in hand, its columns, and the position of the line that was last left to be read in full.
        self._block: list[Line] = []
        self._lines: tuple[int, ...] = ()
        self._keys: list[Any] = []
        self._times: list[str] = []
        self._values: list[Values] = []
        self._left = 0
        self.taken = 0
        spool.expect_times()

    @staticmethod
    def suits(table: Table, columns: Columns) -> bool:
        fields = columns.of.keys() - {IGNORE}
        return table.is_plain and {"time", "state"} < fields <= {"time", "state", *_NAMING}

    def skim(self, block: list[Line], at: int) -> int:
        """Spools the lines from `at` on, and returns the position of the first that needs more care."""
        if block is not self._block:
            self._cut(block)
        forms = list(iter(map(self._forms.get, islice(self._keys, at, None)).__next__, None))
        times = self._clock.starts(self._times[at : at + len(forms)]) if forms else []
        self._left = beyond = at + len(times)
        if times:
            self._spool.add_readings(
                self._lines[at:beyond], times, forms[: len(times)], self._values[at:beyond]
            )
            self.taken += len(times)
        return beyond

    def learn(self, line: int, form: int, values: Values) -> None:
        """The line, read in full, has these values and the template `form`."""
        at = self._left
        if at < len(self._lines) and (line, values) == (self._lines[at], self._values[at]):
            text = self._block[at][1]
            # Names in JSON could bring a state of their own.
            if self._is_plain(text) and "{" not in text:
                self._forms[self._keys[at]] = form

    def _is_plain(self, text: str) -> bool:
        return text.count(self._table.separator) == len(self._table.names) - 1 and '"' not in text

    def _cut(self, block: list[Line]) -> None:
        """A line that isn't plain is given cells that no plain one has."""
        separator, width = self._table.separator, len(self._table.names)
        self._block, (self._lines, texts) = block, zip(*block, strict=True)
        joined = separator.join(texts)
        if '"' in joined or set(map(str.count, texts, repeat(separator))) != {width - 1}:
            odd = separator.join('"' * width)
            joined = separator.join([text if self._is_plain(text) else odd for text in texts])
        cells = joined.split(separator)
        states = cells[self._state :: width]
        numbers = {cell: self._numbers.plain(cell.strip()) for cell in set(states)}
        values = {cell: () if number is None else (number,) for cell, number in numbers.items()}
        words = {cell: cell for cell, number in numbers.items() if number is None}
        self._keys = list(
            zip(*(cells[at::width] for at in self._naming), map(words.get, states), strict=True)
        )
        self._times, self._values = (
            list(map(str.strip, cells[self._time :: width])),
            list(map(values.__getitem__, states)),
        )
