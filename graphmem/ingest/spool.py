"""Disk spool: an external sort of checked observations, so that memory stays bounded."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from graphmem.core.normalisation import normalise
from graphmem.core.values import fold
from graphmem.episodes.schema import Observation

CACHE_KIB = 16 * 1024
ID_BYTES = 12
# Part of every derived id, so a change in how ids are made needs a new prefix and a migration.
ID_PREFIX = "row-"

_NAMES = ("label", "actor", "category", "state")
_SCHEMA = f"""
PRAGMA cache_size = -{CACHE_KIB};
PRAGMA journal_mode = OFF;
CREATE TABLE good (id TEXT UNIQUE, derived, digest, file, line, time, body);
CREATE TABLE bad (file, line, cause);
CREATE TABLE copies (file, digest, seen, PRIMARY KEY (file, digest)) WITHOUT ROWID;
"""


class Spooled(NamedTuple):
    file: str
    line: int
    observation: dict[str, Any]
    derived_id: bool
    size: int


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
    last_time: float | None = None
    trail: bytes = b""


class Spool:
    """Gives each observation an id that a later reading of the same row gives again, and sorts by time."""

    def __init__(self) -> None:
        # SQLite removes a database without a name however the process ends.
        self._db = sqlite3.connect("")
        self._db.executescript(_SCHEMA)
        self._files: list[_File] = []
        self.repeats = 0

    def close(self) -> None:
        self._db.close()

    def begin(self, name: str) -> None:
        self._files.append(_File(name))

    def keep_order(self) -> None:
        """Leave the current file's rows as they came."""
        self._files[-1].by_time = False

    def add(self, line: int, time: datetime | None, digest: bytes, observation: dict[str, Any]) -> None:
        seconds = time.timestamp() if time else None
        self._follow(seconds)
        derived = "id" not in observation
        key = self._derive_id(digest, timed=time is not None) if derived else observation["id"]
        body = json.dumps({"id": key} | observation)
        row = (key, derived, digest, len(self._files) - 1, line, seconds, body)
        if self._db.execute("INSERT OR IGNORE INTO good VALUES (?, ?, ?, ?, ?, ?, ?)", row).rowcount:
            return
        first, file, at = self._db.execute(
            "SELECT digest, file, line FROM good WHERE id = ?", [key]
        ).fetchone()
        if first == digest:
            self.repeats += 1
        else:
            self.reject(
                line,
                f"the id {key!r} was used for other content in {self._files[file].name}, line {at}. "
                "If it names a sensor, add --map entities=id; to do without it, --map ignore=id",
            )

    def reject(self, line: int, cause: str, file: str | None = None) -> None:
        """Note a bad row of the named file, or of the current one."""
        at = [each.name for each in self._files].index(file) if file else len(self._files) - 1
        printable = cause.encode("utf-8", "backslashreplace").decode()
        self._db.execute("INSERT INTO bad VALUES (?, ?, ?)", (at, line, printable))

    def withdraw(self, key: str, cause: str) -> None:
        """Turn the observation with this id into a bad row."""
        self._db.execute("INSERT INTO bad SELECT file, line, ? FROM good WHERE id = ?", (cause, key))
        self._db.execute("DELETE FROM good WHERE id = ?", [key])

    def drop_known(self, rows: Iterable[Spooled]) -> int:
        """Count the observations from these rows' lines as repeats, and return how many they are."""
        files = {each.name: at for at, each in reversed(list(enumerate(self._files)))}
        self._db.execute("CREATE TABLE known (file, line, PRIMARY KEY (file, line)) WITHOUT ROWID")
        self._db.executemany(
            "INSERT OR IGNORE INTO known VALUES (?, ?)", ((files[row.file], row.line) for row in rows)
        )
        dropped = self._db.execute("DELETE FROM good WHERE (file, line) IN known").rowcount
        self.repeats += dropped
        return dropped

    def count(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM good").fetchone()[0])

    def count_rejected(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM bad").fetchone()[0])

    def span(self) -> tuple[float | None, float | None]:
        first, last = self._db.execute("SELECT min(time), max(time) FROM good").fetchone()
        return first, last

    def rejected(self) -> Iterator[Rejected]:
        for file, line, cause in self._db.execute("SELECT * FROM bad ORDER BY file, line, rowid"):
            yield Rejected(self._files[file].name, line, cause)

    def observations(self, *, given_ids_only: bool = False) -> Iterator[Spooled]:
        """Logs merge by time. A file that keeps its order puts all the files one after another."""
        timed = ", ".join(str(at) for at, file in enumerate(self._files) if file.by_time)
        newest_first = ", ".join(
            str(at) for at, file in enumerate(self._files) if file.by_time and file.falls and not file.rises
        )
        order = (
            "time" if all(file.by_time for file in self._files) else f"file, iif(file IN ({timed}), time, 0)"
        )
        rows = self._db.execute(
            f"SELECT file, line, body, derived FROM good WHERE NOT (derived AND ?) "
            f"ORDER BY {order}, file, iif(file IN ({newest_first}), -rowid, rowid)",
            [given_ids_only],
        )
        for file, line, body, derived in rows:
            yield Spooled(self._files[file].name, line, json.loads(body), bool(derived), len(body))

    def _follow(self, time: float | None) -> None:
        file = self._files[-1]
        if time is None:
            file.by_time = False
        elif file.last_time is not None:
            file.rises |= time > file.last_time
            file.falls |= time < file.last_time
        file.last_time = time

    def _derive_id(self, digest: bytes, *, timed: bool) -> str:
        """Content and the number of copies so far, so that two equal rows of one file both count.

        A row without a time could equal one of any other file, so all that came before it counts too.
        """
        file = self._files[-1]
        file.trail = _hash(file.trail + digest)
        if not timed:
            return ID_PREFIX + file.trail.hex()
        (seen,) = self._db.execute(
            "INSERT INTO copies VALUES (?, ?, 1) ON CONFLICT DO UPDATE SET seen = seen + 1 RETURNING seen",
            (len(self._files) - 1, digest),
        ).fetchone()
        return ID_PREFIX + digest.hex() + (f"-{seen}" if seen > 1 else "")


def fingerprint(observation: Observation) -> bytes:
    """The same for every spelling of the same content."""
    fields = observation.model_dump(mode="json", exclude_defaults=True)
    for named in (fields, fields.get("location", {}), *fields.get("entities", ()), *fields.get("events", ())):
        named |= {key: fold(named[key]) for key in _NAMES if isinstance(named.get(key), str)}
    return _hash(normalise("NFC", json.dumps(fields, sort_keys=True, ensure_ascii=False)).encode())


def _hash(data: bytes) -> bytes:
    return hashlib.blake2b(data, digest_size=ID_BYTES).digest()
