"""A shortcut for the lines of a sensor log that differ from an earlier one only in a time and a number."""

from collections.abc import Callable
from datetime import datetime
from operator import itemgetter
from typing import Any

from graphmem.exchange.ingest.formats.logs import cells
from graphmem.exchange.ingest.formats.logs.columns import IGNORE, Columns
from graphmem.exchange.ingest.formats.logs.tables import Table
from graphmem.exchange.ingest.source import Undecided
from graphmem.exchange.ingest.spool import Spool
from graphmem.exchange.ingest.templates import is_ordinary

_NAMING = ("entities", "guid", "category", "unit", "state_class", "location", "stream")


class Shortcut:
    """Spools such lines straight from their text. The first line of each sensor goes the long way."""

    def __init__(
        self, table: Table, columns: Columns, read_time: Callable[[str], datetime], spool: Spool
    ) -> None:
        self._separator, self._width, self._read_time, self._spool = (
            table.separator,
            len(table.names),
            read_time,
            spool,
        )
        self._time, self._state = (table.names.index(columns.of[field][0]) for field in ("time", "state"))
        self._key = itemgetter(
            *(table.names.index(name) for field in _NAMING for name in columns.of.get(field, ()))
        )
        # By the cells that name a sensor, the spool's number for its template.
        self._forms: dict[Any, int] = {}
        self._declined: tuple[int, Any] = 0, None
        self.taken = 0

    @staticmethod
    def suits(table: Table, columns: Columns) -> bool:
        fields = columns.of.keys() - {IGNORE}
        return table.is_plain and {"time", "state"} < fields <= {"time", "state", *_NAMING}

    def take(self, line: int, text: str) -> bool:
        """False, with nothing done, if the line needs more care."""
        row = text.split(self._separator)
        if (
            len(row) != self._width
            or '"' in text
            or (value := cells.plain_number(row[self._state].strip())) is None
        ):
            return False
        if (form := self._forms.get(key := self._key(row))) is None:
            # Names in JSON could bring a state of their own.
            self._declined = (0 if "{" in text else line), key
            return False
        try:
            time = self._read_time(row[self._time].strip())
        except (ValueError, Undecided):
            return False
        if not is_ordinary(time):
            return False
        self._spool.add_readings(line, time, form, [value])
        self.taken += 1
        return True

    def learn(self, line: int, form: int) -> None:
        """The long way has found that the line holds one reading, of the template `form`."""
        if line == self._declined[0]:
            self._forms[self._declined[1]] = form
