"""Disk spool: checked rows wait here, as columns, until all are read and sorted."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from graphmem.core import batches
from graphmem.core.times import to_micros
from graphmem.core.values import DERIVED_ID
from graphmem.exchange.ingest.external_sort import ExternalSort, Records
from graphmem.exchange.ingest.fingerprints import digest_of
from graphmem.exchange.ingest.readings import Template, Values, digests
from graphmem.exchange.ingest.rows import NO_TEMPLATE, NO_TIME, ROW, Rows, Spooled, numbered
from graphmem.exchange.ingest.schema import MAX_ROWS, readings_in

CACHE_KIB = 16 * 1024
# A batch holds this many readings in place of one other row. A state that is a word counts as several.
READINGS_PER_ROW, READINGS_PER_WORD = 24, 4
_SCHEMA = f"""
PRAGMA cache_size = -{CACHE_KIB};
PRAGMA journal_mode = OFF;
CREATE TABLE bodies (position INTEGER PRIMARY KEY, id TEXT, body, digest, file, line);
CREATE UNIQUE INDEX ids ON bodies (id) WHERE id IS NOT NULL;
CREATE TABLE bad (file, line, cause);
"""
_INSERT = "INSERT OR IGNORE INTO bodies VALUES (?, ?, ?, ?, ?, ?)"
_BODIES = "SELECT position, id, body FROM bodies WHERE position IN (SELECT value FROM json_each(?))"
_WAITING_READINGS, _RUN = 2_000, 32_768
_READING_CHARACTERS = 10
_GIVEN = ("time", "line", "form", "digest", "naming", "value", "size", "has_own_id")


class Rejected(NamedTuple):
    file: str
    line: int
    cause: str

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}: {self.cause}"


@dataclass
class _File:
    name: str
    by_time: bool = True
    rises: bool = False
    falls: bool = False
    last_time: int | None = None
    # A digest of all its rows so far, unless each is sure to have a time.
    trail: bytes | None = b""


class Spool:
    """Gives each observation an id that a later reading of the same row gives again, and sorts by time."""

    def __init__(self) -> None:
        # SQLite removes a database without a name however the process ends.
        self._db = sqlite3.connect("")
        self._db.executescript(_SCHEMA)
        self._files: list[_File] = []
        self._templates: list[Template] = []
        # By template: two of its fields, the characters that a row takes, and for how many rows that counts.
        self._texts: list[bytes] = []
        self._namings: list[int] = []
        self._sizes: list[int] = []
        self._weights: list[float] = []
        # Readings wait for their digests, and then with the other rows for a run to be full.
        self._readings: list[tuple[int, int, int, Values]] = []
        self._run: dict[str, list[Any]] = {name: [] for name in _GIVEN}
        self._sorted = ExternalSort(self._db, ROW)
        self._added = self._own_ids = 0
        # By position, once all are read.
        self._is_kept = np.zeros(0, np.bool_)
        self.repeats = 0
        # The files whose states are all to be believed, however fast they follow each other.
        self.settled: set[str] = set()
        # Whether its rows come from a source that is being followed.
        self.live = False

    def close(self) -> None:
        self._db.close()

    def begin(self, name: str) -> None:
        self._end_run()
        self._files.append(_File(name))

    def keep_order(self) -> None:
        """Leave the current file's rows as they came."""
        self._files[-1].by_time = False

    def expect_times(self) -> None:
        """Every row of the current file will have a time."""
        self._files[-1].trail = None

    def add_template(self, template: Template) -> int:
        """Returns the `form` by which readings refer to it."""
        count = readings_in(template.checked)
        self._templates.append(template)
        self._texts.append(template.text)
        self._namings.append(template.naming)
        self._sizes.append(len(template.text) if template.has_words else _READING_CHARACTERS * count)
        words = len(template.checked.entities) - count
        self._weights.append(min((count + READINGS_PER_WORD * words) / READINGS_PER_ROW, 1))
        return len(self._templates) - 1

    def add_reading(self, line: int, time: int, form: int, values: Values) -> None:
        """One row of a template. It waits for others, since columns are quicker."""
        self._readings.append((line, time, form, values))
        if len(self._readings) >= _WAITING_READINGS:
            self._add_waiting()

    def add_readings(
        self, lines: Sequence[int], times: Sequence[int], forms: Sequence[int], values: Sequence[Values]
    ) -> None:
        """Rows of templates, as columns."""
        self._add_waiting()
        file, found = self._files[-1], digests(map(self._texts.__getitem__, forms), times, values)
        if file.trail is not None:
            for digest in found:
                file.trail = digest_of(file.trail + digest)
        if max(map(len, values)) > 1:
            several = ((at, own) for at, own in enumerate(values, self._added) if len(own) > 1)
            self._db.executemany(_INSERT, ((at, None, json.dumps(own), None, 0, 0) for at, own in several))
        namings, sizes = (list(map(known.__getitem__, forms)) for known in (self._namings, self._sizes))
        firsts = [own[0] if own else 0 for own in values]
        self._extend_run(times, lines, forms, found, namings, firsts, sizes, [False] * len(lines))

    def add(
        self, line: int, time: datetime | None, digest: bytes, observation: dict[str, Any], naming: int = 0
    ) -> None:
        """`naming` is a checksum of the names that the row was given after its digest was taken."""
        self._add_waiting()
        file, key = self._files[-1], observation.get("id")
        has_own_id, body = key is not None, json.dumps(observation).encode()
        file.by_time &= time is not None
        if not has_own_id and file.trail is not None:
            file.trail = digest_of(file.trail + digest)
            # A row without a time could equal one of any other file, so all that came before it counts too.
            key = DERIVED_ID + file.trail.hex() if time is None else None
        if self._db.execute(_INSERT, (self._added, key, body, digest, len(self._files) - 1, line)).rowcount:
            micros = NO_TIME if time is None else to_micros(time, UTC)
            self._own_ids += has_own_id
            self._extend_run(*zip((micros, line, NO_TEMPLATE, digest, naming, 0, len(body), has_own_id)))
            return
        query = "SELECT digest, file, line FROM bodies WHERE id = ?"
        first, its_file, at = self._db.execute(query, [key]).fetchone()
        if first == digest:
            self.repeats += 1
        else:
            self.reject(
                line,
                f"the id {key!r} was used for other content in {self._files[its_file].name}, line {at}. "
                "If it names a sensor, add --map entities=id; to do without it, --map ignore=id",
            )

    def finish(self) -> None:
        """Logs merge by time. A file that keeps its order puts all the files one after another."""
        self._end_run()
        by_time = np.array([file.by_time for file in self._files])
        directions = np.array([-1 if file.falls and not file.rises else 1 for file in self._files])
        arrived, self._sorted, done = self._sorted, ExternalSort(self._db, ROW), 0
        self._is_kept = np.zeros(self._added, np.bool_)
        for window in map(numbered, arrived.windows(consuming=True)):
            files, positions = window["file"].astype(np.int64), window["position"]
            order = np.lexsort((positions * directions[files], files, window["key"]))
            window["key"][order] = done + np.arange(len(window))
            if not by_time.all():
                window["key"] = files * self._added + np.where(by_time[files], window["key"], positions)
            self._sorted.add(window)
            self._is_kept[positions], done = True, done + len(window)
        self.repeats += self._added - done

    def reject(self, line: int, cause: str, file: str | None = None) -> None:
        """Note a bad row of the named file, or of the current one."""
        at = [each.name for each in self._files].index(file) if file else len(self._files) - 1
        printable = cause.encode("utf-8", "backslashreplace").decode()
        self._db.execute("INSERT INTO bad VALUES (?, ?, ?)", (at, line, printable))

    def withdraw(self, key: str, cause: str) -> None:
        """Turn the observation with this id into a bad row."""
        self._db.execute("INSERT INTO bad SELECT file, line, ? FROM bodies WHERE id = ?", (cause, key))
        self._is_kept[self._db.execute("SELECT position FROM bodies WHERE id = ?", [key]).fetchone()] = False

    def drop_known(self, rows: Iterable[Spooled]) -> int:
        """Count the observations from these rows' lines as repeats, and return how many they are."""
        files, before = {each.name: at for at, each in reversed(list(enumerate(self._files)))}, self.count()
        known = np.fromiter((row.line * len(self._files) + files[row.file] for row in rows), np.int64)
        known.sort()
        for cells in self._windows():
            own = cells["line"] * len(self._files) + cells["file"]
            self._is_kept[cells["position"]] = known.searchsorted(own) == known.searchsorted(own, "right")
        self.repeats += before - self.count()
        return before - self.count()

    def count(self) -> int:
        return int(self._is_kept.sum())

    def count_rejected(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM bad").fetchone()[0])

    def span(self) -> tuple[float | None, float | None]:
        timed = (cells["time"][cells["time"] != NO_TIME] for cells in self._windows())
        ends = [int(end) / 1e6 for times in timed if len(times) for end in (times.min(), times.max())]
        return min(ends, default=None), max(ends, default=None)

    def rejected(self) -> Iterator[Rejected]:
        for file, line, cause in self._db.execute("SELECT * FROM bad ORDER BY file, line, rowid"):
            yield Rejected(self._files[file].name, line, cause)

    def observations(self) -> Iterator[Spooled]:
        return chain.from_iterable(self.batches())

    def batches(self, *, given_ids_only: bool = False) -> Iterator[Rows]:
        """The rows in order, in sizes that suit any store or server."""
        held, weights = np.empty(0, ROW), np.array([*self._weights, 1])
        for cells in self._windows() if self._own_ids or not given_ids_only else ():
            held = np.concatenate([held, cells[cells["has_own_id"]] if given_ids_only else cells])
            while (count := _fitting(held[:MAX_ROWS], weights)) < len(held):
                yield self._rows(held[:count])
                held = held[count:]
        if len(held):
            yield self._rows(held)

    def _windows(self) -> Iterator[Records]:
        return (cells.compress(self._is_kept[cells["position"]]) for cells in self._sorted.windows())

    def _rows(self, cells: Records) -> Rows:
        wanted = cells["position"][(cells["form"] == NO_TEMPLATE) | (cells["size"] > _READING_CHARACTERS)]
        found = self._db.execute(_BODIES, [json.dumps(wanted.tolist())])
        bodies = {position: (key, body) for position, key, body in found}
        return Rows(cells, bodies, self._templates, [file.name for file in self._files])

    def _add_waiting(self) -> None:
        if waiting := self._readings:
            self._readings = []
            self.add_readings(*zip(*waiting, strict=True))

    def _extend_run(self, *columns: Sequence[Any]) -> None:
        for held, column in zip(self._run.values(), columns, strict=True):
            held += column
        self._added += len(columns[0])
        if len(held) >= _RUN:
            self._end_run()

    def _end_run(self) -> None:
        self._add_waiting()
        if not (count := len(self._run["time"])):
            return
        run, file = np.empty(count, ROW), self._files[-1]
        for name, column in self._run.items():
            run[name] = column
            column.clear()
        run["file"], run["copy"] = len(self._files) - 1, 1
        run["position"] = np.arange(self._added - count, self._added)
        run["key"] = np.where(run["time"] == NO_TIME, NO_TIME + run["position"], run["time"])
        steps = np.diff(run["time"], prepend=run["time"][0] if file.last_time is None else file.last_time)
        file.rises |= bool((steps > 0).any())
        file.falls |= bool((steps < 0).any())
        file.last_time = run["time"][-1]
        self._sorted.add(run)


def _fitting(cells: Records, weights: Any) -> int:
    """How many of these rows make one batch. It is at least one."""
    by_weight = weights[cells["form"]].cumsum().searchsorted(batches.BATCH_ITEMS) + 1
    by_size = cells["size"].cumsum().searchsorted(batches.BATCH_CHARACTERS, side="right")
    return max(int(min(by_weight, by_size)), 1)
