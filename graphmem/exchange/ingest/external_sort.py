"""External merge sort of NumPy records, so that memory stays bounded however many there are."""

import sqlite3
from collections.abc import Iterator
from typing import Any

import numpy as np

Records = np.ndarray[Any, np.dtype[np.void]]
# A merge holds one piece of each run, and a window.
PIECE, WINDOW = 512, 32_768


class ExternalSort:
    """Sorts by the field `key`. Each run is sorted as it is added, and saved in pieces in `db`."""

    def __init__(self, db: sqlite3.Connection, kind: np.dtype[np.void]) -> None:
        self._db, self._kind = db, kind
        db.execute("CREATE TABLE IF NOT EXISTS pieces (data)")
        # The lowest key of each piece, and its row.
        self._pieces: list[tuple[int, int | None]] = []

    def add(self, run: Records) -> None:
        run = _in_order(run)
        for first in range(0, len(run), PIECE):
            saved = self._db.execute("INSERT INTO pieces VALUES (?)", [run[first : first + PIECE].tobytes()])
            self._pieces.append((run["key"].item(first), saved.lastrowid))

    def windows(self, *, consuming: bool = False) -> Iterator[Records]:
        """Yields all the records in order, and those of one key in one window."""
        query = "DELETE FROM pieces WHERE rowid = ? RETURNING data"
        query = query if consuming else "SELECT data FROM pieces WHERE rowid = ?"
        held, due = bytearray(), WINDOW * self._kind.itemsize
        for lowest, row in sorted(self._pieces):
            if len(held) >= due:
                records = _in_order(np.frombuffer(held, self._kind))
                if complete := records["key"].searchsorted(lowest):
                    yield records[:complete]
                held = bytearray(records[complete:].tobytes())
                due = 2 * len(held) + WINDOW * self._kind.itemsize
            held += self._db.execute(query, [row]).fetchall()[0][0]
        if held:
            yield _in_order(np.frombuffer(held, self._kind))


def _in_order(records: Records) -> Records:
    return records.take(records["key"].argsort(kind="stable"))
